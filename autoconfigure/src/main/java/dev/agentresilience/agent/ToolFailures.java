package dev.agentresilience.agent;

import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.failure.Causes;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * How the guarded calls in one tool call of a model have failed. An exception does not show whether
 * a guard gave up on it, and an AI library may not pass it on.
 */
final class ToolFailures implements FailureListener {
  private static final int MOST_KEPT = 64;

  private final Conversation conversation;
  private final Deque<FailedCall> newestFirst = new ArrayDeque<>(0);

  private volatile @Nullable ModelToolCallContext modelCall;

  ToolFailures(Conversation conversation) {
    this.conversation = conversation;
  }

  /** Begins anew, for one invocation of the tool. */
  synchronized void begin(@Nullable ModelToolCallContext made) {
    modelCall = made;
    newestFirst.clear();
  }

  @Override
  public @Nullable ModelToolCallContext modelCall() {
    return modelCall;
  }

  /** A call that is nested in another guarded one is left to that one. */
  @Override
  public void callFailed(FailedCall call) {
    if (call.parent() == null || call.parent() == conversation.context.attempt()) {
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
    return newestFirst.stream()
        .filter(known -> Causes.contains(failure, known.failure()))
        .findFirst()
        .orElse(null);
  }

  synchronized @Nullable FailedCall last() {
    return newestFirst.peekFirst();
  }

  /** Whether the other is this one, or one of a conversation inside it. */
  boolean encloses(@Nullable ToolFailures other) {
    return other != null && (other == this || encloses(other.conversation.enclosingTool));
  }
}
