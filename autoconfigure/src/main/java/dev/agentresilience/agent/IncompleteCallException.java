package dev.agentresilience.agent;

import org.jspecify.annotations.Nullable;

/** A model's tool call is not whole, so the tool does not run. */
public final class IncompleteCallException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  /** As the schema names it; null for a call that was cut off. */
  final @Nullable String missing;

  private IncompleteCallException(String message, @Nullable String missing) {
    super(message);
    this.missing = missing;
  }

  static IncompleteCallException cutOff() {
    return new IncompleteCallException("The model's token limit cut its tool call off", null);
  }

  static IncompleteCallException lacking(String argument) {
    return new IncompleteCallException(
        "The model's tool call lacks the required argument " + argument, argument);
  }
}
