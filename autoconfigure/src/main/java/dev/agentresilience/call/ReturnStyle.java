package dev.agentresilience.call;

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

  boolean isStream() {
    return this == FLUX || this == CALLBACKS;
  }
}
