package dev.agentresilience.test;

import dev.agentresilience.test.harness.FaultKind;
import dev.agentresilience.test.harness.GuardedCall;

/**
 * One fault at one call of the run that had none.
 *
 * @param place the call as a message names it
 */
record SweepCase(GuardedCall call, FaultKind fault, String place) {

  /** The call of {@link Sweep#only} that selects a case. */
  static String lineOf(String step, int call, String fault) {
    return ".only(\"%s\", %d, \"%s\")".formatted(step, call, fault);
  }

  String line() {
    return lineOf(call.name(), call.occurrence(), fault.method);
  }

  /** Whether it comes when all the code has run, and nothing yet says that the run is done. */
  boolean isAtEnd() {
    return call.kind() == GuardedCall.Kind.TASK;
  }

  @Override
  public String toString() {
    return (isAtEnd() ? "a crash" : fault.description) + " at " + place;
  }
}
