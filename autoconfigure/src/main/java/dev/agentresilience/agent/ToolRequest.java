package dev.agentresilience.agent;

import dev.agentresilience.Effect;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Causes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One tool call that a model asked for. It hears how the guarded calls in it fail, because an
 * exception does not show whether a guard gave up on it, and an AI library may not pass it on.
 */
public final class ToolRequest implements FailureListener {
  private static final int MOST_KEPT = 64;

  final String tool;
  final @Nullable ToolSpec spec;

  private final PropagatedContext conversation;
  private final Deque<FailedCall> newestFirst = new ArrayDeque<>(0);
  private volatile boolean started;

  ToolRequest(PropagatedContext conversation, String tool, @Nullable ToolSpec spec) {
    this.conversation = conversation;
    this.tool = tool;
    this.spec = spec;
  }

  /** Runs the tool. It must be called within its conversation. */
  public @Nullable Object run(Invocation invocation) throws Throwable {
    started = true;
    CurrentContext.Binding replaced = conversation.contexts().propagate().with(this).bind();
    try {
      return invocation.run();
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  /** A call that is nested in another guarded one is that one's to judge. */
  @Override
  public void callFailed(FailedCall call) {
    if (call.parent() == null || call.parent() == conversation.attempt()) {
      add(call);
    }
  }

  private synchronized void add(FailedCall failure) {
    newestFirst.addFirst(failure);
    if (newestFirst.size() > MOST_KEPT) {
      newestFirst.removeLast();
    }
  }

  /** The guarded call that the failure came out of, if it did. */
  synchronized @Nullable FailedCall sourceOf(Throwable failure) {
    List<Throwable> chain = Causes.of(failure).toList();
    return newestFirst.stream()
        .filter(known -> chain.stream().anyMatch(link -> Causes.isSame(link, known.failure())))
        .findFirst()
        .orElse(null);
  }

  /** How the tool's own guard ended, if not with a success. */
  synchronized @Nullable FailedCall ownFailure() {
    FailedCall last = newestFirst.peekFirst();
    return last != null && spec != null && last.spec().name().equals(spec.name()) ? last : null;
  }

  /** What the last guarded call threw, for a library that has turned that into text. */
  public synchronized @Nullable Throwable lastThrown() {
    FailedCall last = newestFirst.peekFirst();
    return last == null || last.returned() ? null : last.failure();
  }

  /** Whether the tool may have done something before this failure, which no guard has judged. */
  public boolean mayHaveActedBefore(Throwable failure) {
    if (spec == null) {
      return started;
    }
    FailedCall source = sourceOf(failure);
    return spec.effect() == Effect.NONE && source != null && source.calledAnEffect();
  }

  /** Whether the other is this one, or one of a conversation inside it. */
  boolean encloses(@Nullable ToolRequest other) {
    return other != null
        && (other == this || encloses((ToolRequest) other.conversation.listener()));
  }
}
