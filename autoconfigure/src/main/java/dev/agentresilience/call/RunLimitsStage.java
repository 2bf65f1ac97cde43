package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.effect.ArgumentHash;
import dev.agentresilience.run.Run;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What refuses a call before it claims a record or makes an attempt. None of it falls back. */
final class RunLimitsStage {
  private RunLimitsStage() {}

  static @Nullable CallRejectedException check(Call call, long now) {
    if (call.isStopped()) {
      return Rejections.stopped(call, true);
    }
    if (call.parent == null && call.engine().shutdown.hasBegun()) {
      return Rejections.stopped(call, false);
    }
    if (call.isInTransaction() && call.operation.effect != null) {
      return Rejections.of(
          call,
          RejectionReason.IN_TRANSACTION,
          "it would join its caller's transaction, which could roll back after the effect is recorded. Give it @Transactional with propagation REQUIRES_NEW, or NOT_SUPPORTED if it writes nothing to that database.");
    }
    Run run = call.run;
    if (run == null) {
      return null;
    }
    String usedUp = run.admitCall(now);
    if (usedUp != null) {
      return Rejections.runBudget(call.operation.spec.name(), usedUp);
    }
    Run.FailedCall same = run.hasFailures() ? identify(call) : null;
    if (same != null && run.hasFailedTooOften(same)) {
      return Rejections.repeated(call.operation.spec.name(), null);
    }
    return null;
  }

  static void countFailure(Call call, Object failure) {
    if (call.run == null
        || call.isStopped()
        || waitsForPerson(failure)
        || (failure instanceof CallRejectedException rejection
            && rejection.reason() == RejectionReason.RUN_BUDGET)) {
      return;
    }
    Run.FailedCall same = identify(call);
    if (same != null) {
      call.run.failed(same);
    }
  }

  /** Asking is no failure: the same call must pass once it is approved. */
  private static boolean waitsForPerson(Object failure) {
    return failure instanceof Throwable thrown
        && Causes.of(thrown).anyMatch(ApprovalRequiredException.class::isInstance);
  }

  /** Null unless an agent made the call itself: a nested one is repeated by the retry around it. */
  private static Run.@Nullable FailedCall identify(Call call) {
    if (call.run == null
        || !call.run.isAnAgents()
        || (call.parent != null && call.parent.call.run == call.run)) {
      return null;
    }
    Map<String, @Nullable Object> arguments = call.invocation.arguments();
    try {
      return arguments == null
          ? null
          : new Run.FailedCall(
              call.operation.spec.name(), call.scope(), ArgumentHash.of(arguments));
    } catch (IllegalArgumentException notComparable) {
      return null;
    }
  }
}
