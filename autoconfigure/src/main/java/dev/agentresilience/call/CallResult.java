package dev.agentresilience.call;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.call.metrics.CallOutcome;
import org.jspecify.annotations.Nullable;

/** What a call ends with. */
public sealed interface CallResult {

  CallOutcome outcome();

  /** A result of the body or a fallback, or one that was stored. */
  record Value(@Nullable Object value, CallOutcome outcome) implements CallResult {}

  /**
   * An exception, or an error response that is returned as it is.
   *
   * @param effectPossible whether the effect may have happened all the same
   */
  record Failed(AttemptFailure failure, CallOutcome outcome, boolean effectPossible)
      implements CallResult {}

  static Failed failed(AttemptFailure failure) {
    return new Failed(
        failure, failure.isRejection() ? CallOutcome.REJECTED : CallOutcome.FAILURE, false);
  }

  static Failed rejected(CallRejectedException rejection) {
    return failed(AttemptFailure.rejected(rejection));
  }

  /** For the exceptions that speak of an effect's record, which no caller should retry. */
  static Failed ofRecord(AgentToolException failure) {
    return new Failed(
        AttemptFailure.ofRecord(failure),
        failure instanceof OutcomeUnknownException ? CallOutcome.UNKNOWN : CallOutcome.FAILURE,
        true);
  }
}
