package dev.agentresilience.call.stage;

import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Step;

/** Estimates a call's input tokens once, for the quota and the run to charge to each attempt. */
public final class TokenEstimateStage implements CallStage {

  @Override
  public Step enter(Call call) {
    call.estimateInputTokens(call.invocation().inputTokens(call.runId(), call.tenant()));
    return call.proceed();
  }
}
