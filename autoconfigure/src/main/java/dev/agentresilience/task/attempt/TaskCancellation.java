package dev.agentresilience.task.attempt;

import org.jspecify.annotations.Nullable;

/** Interrupts one attempt's body, and never what its thread does before or after. */
public final class TaskCancellation {

  /** Why an attempt was stopped. */
  public enum Reason {
    TIMEOUT,
    SHUTDOWN,
    LEASE_LOST,
    /** Its interrupt waits for the effects in flight. */
    CANCELLED
  }

  private @Nullable Thread inBody;
  private volatile @Nullable Reason reason;
  private boolean interrupted;
  private int effectsInFlight;

  /** False where the body must not start. */
  public synchronized boolean enter() {
    inBody = reason == null ? Thread.currentThread() : null;
    return reason == null;
  }

  /** Why the body was stopped, or null if it ended by itself. */
  public synchronized @Nullable Reason leave() {
    inBody = null;
    Thread.interrupted();
    return reason;
  }

  /** Null while the body is not running. */
  public synchronized @Nullable Thread bodysThread() {
    return inBody;
  }

  public boolean isCancelled() {
    return reason != null;
  }

  public boolean hasTimedOut() {
    return reason == Reason.TIMEOUT;
  }

  /** For a call that has cleared the interrupt of its own timeout, and with it this one. */
  public synchronized void repeatInterrupt() {
    if (interrupted && Thread.currentThread().equals(inBody)) {
      Thread.currentThread().interrupt();
    }
  }

  public synchronized void cancel(Reason why) {
    if (reason == null) {
      reason = why;
    }
    if (why != Reason.CANCELLED || effectsInFlight == 0) {
      interruptOnce();
    }
  }

  public synchronized void effectBegins() {
    effectsInFlight++;
  }

  public synchronized void effectEnded() {
    if (--effectsInFlight == 0 && reason != null) {
      interruptOnce();
    }
  }

  private void interruptOnce() {
    if (!interrupted && inBody != null) {
      inBody.interrupt();
    }
    interrupted = true;
  }
}
