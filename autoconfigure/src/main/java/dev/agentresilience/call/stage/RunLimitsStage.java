package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Step;
import dev.agentresilience.effect.arguments.ArgumentHash;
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
    CallRejectedException rejection =
        run.admitCall(
            call.spec().name(), call.startedNanos(), run.hasFailures() ? keyOf(call, run) : null);
    return rejection == null ? call.proceed() : call.finish(CallResult.rejected(rejection));
  }

  @Override
  public Step exit(Call call, CallResult result) {
    if (result instanceof CallResult.Failed failed
        && !call.isStopped()
        && counts(failed.failure().thrown())) {
      Run run = requireNonNull(call.run());
      Run.CallKey same = keyOf(call, run);
      if (same != null) {
        run.countFailure(same);
      }
    }
    return call.finish(result);
  }

  /** Asking for approval is no failure: the same call must pass once it is approved. */
  private static boolean counts(@Nullable Throwable failure) {
    return Causes.of(failure).noneMatch(ApprovalRequiredException.class::isInstance)
        && !(failure instanceof CallRejectedException rejection
            && (rejection.reason() == RejectionReason.RUN_BUDGET
                || rejection.reason() == RejectionReason.SPEND_LIMIT));
  }

  /** Null unless an agent made the call itself: a nested one is repeated by the retry around it. */
  private static Run.@Nullable CallKey keyOf(Call call, Run run) {
    Attempt parent = call.parent();
    boolean isAnAgents = run.id() != null || call.isInConversation();
    if (!isAnAgents || (parent != null && parent.run() == run)) {
      return null;
    }
    Map<String, @Nullable Object> arguments = call.invocation().arguments();
    try {
      return arguments == null
          ? null
          : new Run.CallKey(call.spec().name(), call.tenant(), ArgumentHash.of(arguments));
    } catch (IllegalArgumentException notComparable) {
      return null;
    }
  }
}
