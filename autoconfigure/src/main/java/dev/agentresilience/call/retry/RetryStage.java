package dev.agentresilience.call.retry;

import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ToolSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The last stage, which makes the attempts. It owns the first itself, so that a call which succeeds
 * at once allocates no {@link RetryLoop}.
 */
public final class RetryStage implements CallStage, AttemptOwner {
  private final AttemptTarget body;
  private final List<AttemptTarget> fallbacks;
  private final boolean hedged;

  public RetryStage(ToolSpec spec, Domain domain, List<AttemptTarget> fallbacks) {
    body = new AttemptTarget(AttemptTarget.Role.BODY, spec.style(), null);
    this.fallbacks = fallbacks;
    // An effect is never hedged, and a stream has no single result to race for.
    hedged =
        domain.settings().hedge().delay() != null && !spec.hasEffect() && !spec.style().isStream();
  }

  @Override
  public boolean isInstant() {
    return true;
  }

  @Override
  public Step enter(Call call) {
    return attempt(call, this);
  }

  Step attempt(Call call, AttemptOwner owner) {
    int number = call.countAttempt();
    if (!call.hasTimeForAttempt()) {
      return owner.failed(call, AttemptFailure.rejected(Rejections.deadline(call)));
    }
    return hedged && !call.isInTransaction()
        ? new HedgedAttempt(call, owner, body, number).await()
        : new Attempt(call, owner, body, number).admit(true);
  }

  @Override
  public Step succeeded(Call call, @Nullable Object value) {
    call.domain().budget().earn();
    call.domain().retries().succeededAtOnce();
    return call.finish(new CallResult.Value(value, CallOutcome.SUCCESS));
  }

  @Override
  public Step failed(Call call, AttemptFailure failure) {
    RetryLoop loop = new RetryLoop(call, this);
    call.onExit(loop);
    return loop.failed(call, failure);
  }

  List<AttemptTarget> fallbacks() {
    return fallbacks;
  }
}
