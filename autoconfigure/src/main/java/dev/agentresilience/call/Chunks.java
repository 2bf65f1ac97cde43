package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

/** How an attempt in the style {@link Style#CALLBACKS} passes on the parts of its result. */
public final class Chunks {
  private final Detached attempt;
  private final CallContext callers;

  private Chunks(Attempt running) {
    attempt = requireNonNull(running.notes().detached);
    callers = running.call.context();
  }

  /** Must be called by the work itself. */
  public static Chunks ofThisAttempt() {
    return new Chunks(requireNonNull(requireNonNull((Frame) OpenRun.skipClosed()).attempt()));
  }

  /**
   * Delivers one in the caller's context, after which the call is no longer retried. The timeout
   * starts again when the delivery returns.
   *
   * @return false if the attempt is over, and nothing was delivered
   */
  public boolean pass(Runnable delivery) {
    if (!attempt.acceptElement()) {
      return false;
    }
    attempt.expectElement(false);
    try (CallContext.Entered ignored = callers.enter()) {
      delivery.run();
    } finally {
      attempt.expectElement(true);
    }
    return true;
  }

  /**
   * Says how to end the work at a cancellation or a timeout. Its future cannot be relied on for
   * that: a client that streams on the calling thread returns it only after the last part.
   */
  public void stopBy(Runnable stop) {
    attempt.stopBy(stop);
  }
}
