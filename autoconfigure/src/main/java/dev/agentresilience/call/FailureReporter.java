package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.PropagatedContext;
import java.util.Collection;

/** Tells those around a call how it failed, which the exception alone does not show. */
public final class FailureReporter {
  private final NestedFailureTracker nestedFailures;
  private final Collection<FailureListener> listeners;

  /**
   * Creates one for an application.
   *
   * @param listeners those that hear of every call, beside the one in a call's own context
   */
  public FailureReporter(
      NestedFailureTracker nestedFailures, Collection<FailureListener> listeners) {
    this.nestedFailures = nestedFailures;
    this.listeners = listeners;
  }

  void report(Call call, CallResult.Failed result) {
    AttemptFailure failure = result.failure();
    nestedFailures.mark(
        call.parent(),
        requireNonNull(call.invocation().resultBehind(failure.failure())),
        new NestedFailureTracker.Mark(
            call.domain().name(), call.now(), spends(call, failure), leavesNoEffect(call, result)));
    FailureListener own = PropagatedContext.listenerOf(call.propagated());
    if (own == null && listeners.isEmpty()) {
      return;
    }
    FailureListener.FailedCall failed =
        new FailureListener.FailedCall(
            call.spec(),
            call.parent(),
            failure.asThrowable(),
            failure.returned(),
            failure.verdict().kind() != Failure.Kind.PERMANENT || failure.verdict().retryable(),
            call.hasCalledAnEffect());
    listeners.forEach(listener -> listener.callFailed(failed));
    if (own != null) {
      own.callFailed(failed);
    }
  }

  /** A call that had one attempt and no say over more leaves its failure to the call around it. */
  private static boolean spends(Call call, AttemptFailure failure) {
    boolean couldRetry =
        call.domain().settings().retry().maxAttempts() > 1 && !call.isInTransaction();
    return failure.isRejection()
        || failure.isSpent()
        || call.attempts() > 1
        || (couldRetry && failure.fallsBack());
  }

  /** Only a tool with an effect of its own has judged what its body did. */
  private static boolean leavesNoEffect(Call call, CallResult.Failed result) {
    Object failure = result.failure().failure();
    if (result.effectPossible()) {
      return false;
    }
    if (!call.spec().hasEffect()) {
      return !call.hasCalledAnEffect();
    }
    if (failure instanceof ApprovalRequiredException) {
      return !call.effect().isAmbiguous();
    }
    return !(failure instanceof CallRejectedException rejection)
        || rejection.reason() != RejectionReason.IN_PROGRESS;
  }
}
