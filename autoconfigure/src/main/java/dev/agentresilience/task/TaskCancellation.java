package dev.agentresilience.task;

import org.jspecify.annotations.Nullable;

/** Interrupts one attempt's body, and never what its thread does before or after. */
final class TaskCancellation {

  /** Why an attempt was stopped. */
  enum Reason {
    TIMEOUT,
    SHUTDOWN,
    LEASE_LOST
  }

  private @Nullable Thread inBody;
  private volatile @Nullable Reason reason;

  /** False where the body must not start. */
  synchronized boolean enter() {
    inBody = reason == null ? Thread.currentThread() : null;
    return reason == null;
  }

  /** Why the body was stopped, or null if it ended by itself. */
  synchronized @Nullable Reason leave() {
    inBody = null;
    Thread.interrupted();
    return reason;
  }

  boolean isCancelled() {
    return reason != null;
  }

  /** For a call that has cleared the interrupt of its own timeout, and with it this one. */
  synchronized void repeatInterrupt() {
    if (reason != null && Thread.currentThread().equals(inBody)) {
      Thread.currentThread().interrupt();
    }
  }

  synchronized void cancel(Reason why) {
    if (reason == null) {
      reason = why;
      if (inBody != null) {
        inBody.interrupt();
      }
    }
  }
}
