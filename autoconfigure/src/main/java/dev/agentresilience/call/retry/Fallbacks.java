package dev.agentresilience.call.retry;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.failure.Causes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tries a tool's fallbacks in order. When all fail, the tool's own failure stands. */
final class Fallbacks implements AttemptOwner {
  private final List<AttemptTarget> fallbacks;
  private final AttemptFailure first;
  private int current = -1;

  Fallbacks(List<AttemptTarget> fallbacks, AttemptFailure first) {
    this.fallbacks = fallbacks;
    this.first = first;
  }

  Step next(Call call) {
    if (current + 1 == fallbacks.size()
        || call.isStopped()
        || call.hasEmitted()
        || call.invocation().isUsedUp()) {
      return call.finish(CallResult.failed(first));
    }
    return admitted(new Attempt(call, this, fallbacks.get(++current), call.attempts()));
  }

  @Override
  public @Nullable Object invoke(Invocation invocation) throws Throwable {
    return invocation.fallback(current, first.asThrowable());
  }

  @Override
  public Step succeeded(Call call, @Nullable Object value) {
    return call.finish(new CallResult.Value(value, CallOutcome.FALLBACK));
  }

  @Override
  public Step failed(Call call, AttemptFailure failure) {
    if (failure.failure() instanceof ApprovalRequiredException asked
        && (!call.spec().hasEffect() || failure.verdict().notApplied())) {
      // The chain has reached a person, whose decision the caller must be able to wait for.
      Causes.suppress(asked, first.asThrowable());
      return call.finish(CallResult.failed(AttemptFailure.asking(asked)));
    }
    Causes.suppress(first.thrown(), failure.asThrowable());
    failure.discard(call);
    return call.effect().afterFallbackFailed(failure, () -> next(call));
  }
}
