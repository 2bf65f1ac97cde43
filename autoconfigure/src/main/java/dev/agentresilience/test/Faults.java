package dev.agentresilience.test;

import dev.agentresilience.test.harness.TestProcess;

/**
 * The faults of one test. Several on one tool or model come in the order in which they were added.
 */
public final class Faults {
  private final TestProcess process;

  Faults(TestProcess process) {
    this.process = process;
  }

  /**
   * Adds a fault to the guarded tool of this name, or to the model with this bean name.
   *
   * @throws IllegalArgumentException if there is none
   */
  public Fault on(String name) {
    return new Fault(process.faultOn(name));
  }

  /** Ends all faults. */
  public void clear() {
    process.plan().disarm();
  }
}
