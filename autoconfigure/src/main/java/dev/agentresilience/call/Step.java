package dev.agentresilience.call;

/**
 * What a driver must do next: run an {@link Attempt} on its own thread, wait for an {@link Await},
 * or stop. The decisions themselves never wait.
 */
public sealed interface Step permits Attempt, Await, Step.End {
  /** There is nothing left to drive. */
  enum End implements Step {
    DONE
  }

  /** What a driver takes its steps from: a whole call, or one copy of a hedged attempt. */
  interface Source {
    /** Nobody wants the result any more. */
    void abandon();

    /** Ends it after a decision has thrown, so that no caller waits for ever. */
    Step onInternalError(Throwable error);
  }
}
