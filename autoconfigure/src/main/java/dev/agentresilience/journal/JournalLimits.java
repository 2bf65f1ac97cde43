package dev.agentresilience.journal;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import java.time.Duration;

/**
 * What the {@code run} keys say of journals.
 *
 * @param retention of a run that is no task's
 */
public record JournalLimits(Duration retention, long maxStepBytes, int maxSteps, long maxBytes) {

  /** Throws unless a run of that size may record this step. */
  void check(StepRecord step, long stepBytes, int steps, long bytes) {
    if (stepBytes > maxStepBytes) {
      throw stepTooLarge(step.name);
    }
    if (steps > maxSteps) {
      throw tooLarge(step.name, "the run has reached run.max-steps, " + maxSteps);
    }
    if (bytes > maxBytes) {
      throw tooLarge(step.name, "the run has reached run.max-size, " + maxBytes + " bytes");
    }
  }

  CallRejectedException stepTooLarge(String step) {
    return tooLarge(step, "it is larger than run.max-step-size, " + maxStepBytes + " bytes");
  }

  private static CallRejectedException tooLarge(String step, String why) {
    return new CallRejectedException(
        RejectionReason.TOO_LARGE, "Step " + step + " cannot be recorded: " + why);
  }
}
