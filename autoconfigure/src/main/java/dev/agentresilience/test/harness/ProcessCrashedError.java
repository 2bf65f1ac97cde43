package dev.agentresilience.test.harness;

/** Unwinds the threads of a crashed process. It is an error, so that little code catches it. */
final class ProcessCrashedError extends Error {
  private static final long serialVersionUID = 1L;

  ProcessCrashedError() {
    super(
        "The test has crashed the process that this work belongs to. Only a task, or a block given"
            + " to AgentTester.runDurably, goes on after a crash.");
  }
}
