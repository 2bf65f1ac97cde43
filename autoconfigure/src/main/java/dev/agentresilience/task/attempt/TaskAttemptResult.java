package dev.agentresilience.task.attempt;

import java.time.Duration;

/**
 * What an attempt came to. The task run's record has been brought to its next state.
 *
 * @param span until the run is due again; for one that is done, until it is forgotten
 * @param cause a few words that are safe to log
 */
public record TaskAttemptResult(Result result, Duration span, String cause) {

  /** The tag of the attempts' timer. */
  public enum Result {
    SUCCESS,
    FAILURE,
    /** It counts as an attempt, but says nothing of the task's health. */
    SHUTDOWN,
    /** It waits for a person, and does not count. */
    PARKED,
    /** It waits for something else, such as its domain or money, and does not count. */
    DEFERRED
  }
}
