package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.effect.ArgumentHash;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.run.Run;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts a call against its run, and rejects it at a limit or when it has failed too often. */
public final class RunLimitsStage implements CallStage, CallStage.Exit {

  @Override
  public boolean isInstant() {
    return true;
  }

  @Override
  public Step enter(Call call) {
    Run run = call.run();
    if (run == null) {
      return call.proceed();
    }
    call.onExit(this);
    String usedUp = run.admitCall(call.startedNanos());
    if (usedUp != null) {
      return call.finish(CallResult.rejected(Rejections.runBudget(call.spec().name(), usedUp)));
    }
    Run.FailedCall same = run.hasFailures() ? identify(call, run) : null;
    if (same != null && run.hasFailedTooOften(same)) {
      return call.finish(CallResult.rejected(Rejections.repeated(call.spec().name(), null)));
    }
    return call.proceed();
  }

  @Override
  public Step exit(Call call, CallResult result) {
    if (result instanceof CallResult.Failed failed
        && !call.isStopped()
        && counts(failed.failure().thrown())) {
      Run run = requireNonNull(call.run());
      Run.FailedCall same = identify(call, run);
      if (same != null) {
        run.failed(same);
      }
    }
    return call.finish(result);
  }

  /** Asking for approval is no failure: the same call must pass once it is approved. */
  private static boolean counts(@Nullable Throwable failure) {
    return Causes.of(failure).noneMatch(ApprovalRequiredException.class::isInstance)
        && !(failure instanceof CallRejectedException rejection
            && rejection.reason() == RejectionReason.RUN_BUDGET);
  }

  /** Null unless an agent made the call itself: a nested one is repeated by the retry around it. */
  private static Run.@Nullable FailedCall identify(Call call, Run run) {
    Attempt parent = call.parent();
    if (!run.isAnAgents() || (parent != null && parent.run() == run)) {
      return null;
    }
    Map<String, @Nullable Object> arguments = call.invocation().arguments();
    try {
      return arguments == null
          ? null
          : new Run.FailedCall(call.spec().name(), call.tenant(), ArgumentHash.of(arguments));
    } catch (IllegalArgumentException notComparable) {
      return null;
    }
  }
}
