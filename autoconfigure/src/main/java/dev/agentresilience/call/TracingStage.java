package dev.agentresilience.call;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

/** One observation for each call. */
final class TracingStage {
  private TracingStage() {}

  static Observation start(Call call, ObservationRegistry registry) {
    return Observation.createNotStarted("agent.tool.call", registry)
        .contextualName("tool " + call.operation.spec.name())
        .lowCardinalityKeyValue("tool", call.operation.spec.name())
        .lowCardinalityKeyValue("domain", call.domain().name)
        .highCardinalityKeyValue("operation.id", call.operationId())
        .start();
  }

  static void stop(
      Observation observation, CallOutcome outcome, @Nullable String cause, int attempts) {
    observation
        .lowCardinalityKeyValue("outcome", outcome.tag())
        .highCardinalityKeyValue("attempts", Integer.toString(attempts));
    if (cause != null) {
      observation.error(new CallFailed(cause));
    }
    observation.stop();
  }

  /** Stands in for the tool's own exception, whose message may hold arguments or a response. */
  private static final class CallFailed extends Exception {
    private static final long serialVersionUID = 1L;

    CallFailed(String cause) {
      super(cause, null, false, false);
    }
  }
}
