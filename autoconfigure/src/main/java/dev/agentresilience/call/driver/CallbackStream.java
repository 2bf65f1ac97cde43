package dev.agentresilience.call.driver;

import dev.agentresilience.call.AsyncAttempt;
import dev.agentresilience.call.context.CapturedContext;
import dev.agentresilience.call.spec.ReturnStyle;

/** How an attempt in the style {@link ReturnStyle#CALLBACKS} passes on the parts of its result. */
public final class CallbackStream {
  private final AsyncAttempt attempt;
  private final CapturedContext callers;

  private CallbackStream(AsyncAttempt attempt) {
    this.attempt = attempt;
    callers = attempt.callersContext();
  }

  /** Must be called by the work itself. */
  public static CallbackStream ofThisAttempt() {
    return new CallbackStream(AsyncAttempt.current());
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
    try (CapturedContext.Entered ignored = callers.enter()) {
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
