package dev.agentresilience.call;

import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.context.CurrentContext;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One tool call that a model asked for. It hears how the guarded calls in it fail, because an
 * exception does not show whether a guard gave up on it, and an AI library may not pass it on.
 */
public final class ToolRequest {
  private static final int MOST_KEPT = 64;

  final String tool;
  final @Nullable ToolSpec spec;

  private final PropagatedContext conversation;
  private final Deque<GuardFailure> newestFirst = new ArrayDeque<>(0);
  private volatile boolean started;

  /**
   * How a guarded call ended.
   *
   * @param failure stands for the error response where one was {@code returned}
   * @param calledAnEffect whether its body did
   */
  record GuardFailure(
      ToolSpec spec,
      Throwable failure,
      boolean returned,
      boolean mayPass,
      boolean calledAnEffect) {}

  ToolRequest(PropagatedContext conversation, String tool, @Nullable ToolSpec spec) {
    this.conversation = conversation;
    this.tool = tool;
    this.spec = spec;
  }

  /** Runs the tool. It must be called within its conversation. */
  public @Nullable Object run(Invocation invocation) throws Throwable {
    started = true;
    Engine engine = conversation.engine();
    CurrentContext.Binding replaced =
        PropagatedContext.from(engine, CallerContext.current(engine)).in(this).bind();
    try {
      return invocation.run();
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  /**
   * Tells the request that a call belongs to, if any, of its failure.
   *
   * @param failed null for an exception that speaks of an effect's record
   */
  static void report(Call call, Throwable failure, @Nullable AttemptFailure failed) {
    ToolRequest request = call.carried == null ? null : call.carried.request();
    // A call that is nested in another guarded one is that one's to judge.
    if (request != null && (call.parent == null || call.parent == request.conversation.attempt())) {
      request.add(
          new GuardFailure(
              call.operation.spec,
              failure,
              failed != null && failed.returned(),
              failed != null
                  && (failed.verdict().kind() != Failure.Kind.PERMANENT
                      || failed.verdict().retryable()),
              call.hasCalledAnEffect()));
    }
  }

  private synchronized void add(GuardFailure failure) {
    newestFirst.addFirst(failure);
    if (newestFirst.size() > MOST_KEPT) {
      newestFirst.removeLast();
    }
  }

  /** The guarded call that the failure came out of, if it did. */
  synchronized @Nullable GuardFailure sourceOf(Throwable failure) {
    List<Throwable> chain = Causes.of(failure).toList();
    return newestFirst.stream()
        .filter(known -> chain.stream().anyMatch(link -> Causes.isSame(link, known.failure)))
        .findFirst()
        .orElse(null);
  }

  /** How the tool's own guard ended, if not with a success. */
  synchronized @Nullable GuardFailure ownFailure() {
    GuardFailure last = newestFirst.peekFirst();
    return last != null && spec != null && last.spec.name().equals(spec.name()) ? last : null;
  }

  /** What the last guarded call threw, for a library that has turned that into text. */
  public synchronized @Nullable Throwable lastThrown() {
    GuardFailure last = newestFirst.peekFirst();
    return last == null || last.returned ? null : last.failure;
  }

  /** Whether the tool may have done something before this failure, which no guard has judged. */
  public boolean mayHaveActedBefore(Throwable failure) {
    if (spec == null) {
      return started;
    }
    GuardFailure source = sourceOf(failure);
    return spec.effect() == Effect.NONE && source != null && source.calledAnEffect;
  }

  /** Whether the other is this one, or one of a conversation inside it. */
  boolean encloses(@Nullable ToolRequest other) {
    return other != null && (other == this || encloses(other.conversation.request()));
  }
}
