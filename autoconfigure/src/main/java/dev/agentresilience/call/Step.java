package dev.agentresilience.call;

/**
 * What a driver must do next: run an {@link Attempt} on its own thread, wait for an {@link Await},
 * or stop. The decisions themselves never wait.
 */
sealed interface Step permits Attempt, Await, Step.End {
  /** There is nothing left to drive. */
  enum End implements Step {
    DONE
  }
}
