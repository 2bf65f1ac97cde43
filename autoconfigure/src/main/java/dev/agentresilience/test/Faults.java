package dev.agentresilience.test;

import dev.agentresilience.test.harness.GuardedCall;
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

  /** Adds a failure or a crash to the work of {@link dev.agentresilience.AgentRun#step}. */
  public Fault onStep(String name) {
    return new Fault(process.plan().add(GuardedCall.Kind.STEP, name));
  }

  /**
   * Adds a failure, or a crash before or after, to a task's whole method.
   *
   * @throws IllegalArgumentException if there is no such task
   */
  public Fault onTask(String name) {
    return new Fault(process.faultOnTask(name));
  }

  /** Adds a fault to the call that an earlier case has made at this place. */
  Fault on(GuardedCall call) {
    return new Fault(process.plan().add(call.kind(), call.name())).onCall(call.occurrence());
  }

  /** Ends all faults. */
  public void clear() {
    process.plan().disarm();
  }
}
