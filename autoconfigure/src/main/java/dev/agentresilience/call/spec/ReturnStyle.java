package dev.agentresilience.call.spec;

import dev.agentresilience.call.driver.CallbackStream;

/** How a method delivers its result. */
public enum ReturnStyle {
  BLOCKING,
  FUTURE,
  MONO,
  FLUX,
  /**
   * A future of the whole result, whose parts the work passes on through {@link CallbackStream}.
   */
  CALLBACKS;

  public boolean isStream() {
    return this == FLUX || this == CALLBACKS;
  }
}
