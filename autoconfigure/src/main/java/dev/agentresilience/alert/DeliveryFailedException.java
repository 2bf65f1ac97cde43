package dev.agentresilience.alert;

import java.time.Duration;

/** A built-in channel's failure. Its message never holds the address, which is a secret. */
final class DeliveryFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  /** How long the whole channel is to be left alone. */
  final Duration pause;

  /** Whether the message itself was refused, so that sending it again would only block the rest. */
  final boolean permanent;

  DeliveryFailedException(String why, Duration pause, boolean permanent) {
    super(why, null, false, false);
    this.pause = pause;
    this.permanent = permanent;
  }
}
