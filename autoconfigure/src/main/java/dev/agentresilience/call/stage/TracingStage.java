package dev.agentresilience.call.stage;

import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Step;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;

/** Gives each call one observation. */
public final class TracingStage implements CallStage {
  private final ObservationRegistry registry;

  public TracingStage(ObservationRegistry registry) {
    this.registry = registry;
  }

  @Override
  public Step enter(Call call) {
    Observation observation =
        Observation.createNotStarted("agent.tool.call", registry)
            .contextualName("tool " + call.spec().name())
            .lowCardinalityKeyValue("tool", call.spec().name())
            .lowCardinalityKeyValue("domain", call.domain().name())
            .highCardinalityKeyValue("operation.id", call.operationId())
            .start();
    call.observeIn(observation);
    call.onExit((same, result) -> stop(observation, call, result));
    return call.proceed();
  }

  private static Step stop(Observation observation, Call call, CallResult result) {
    observation
        .lowCardinalityKeyValue("outcome", result.outcome().tag())
        .highCardinalityKeyValue("attempts", Integer.toString(call.attempts()));
    if (result instanceof CallResult.Failed failed) {
      observation.error(new CallFailed(failed.failure().verdict().cause()));
    }
    observation.stop();
    return call.finish(result);
  }

  /** Stands in for the tool's own exception, whose message may hold arguments or a response. */
  private static final class CallFailed extends Exception {
    private static final long serialVersionUID = 1L;

    CallFailed(String cause) {
      super(cause, null, false, false);
    }
  }
}
