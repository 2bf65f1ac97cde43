package dev.agentresilience.task;

/** A failure that the library itself has found and judged. Its message is safe to log. */
final class BodyFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  final boolean permanent;

  BodyFailedException(String message, boolean permanent) {
    super(message, null, false, false);
    this.permanent = permanent;
  }
}
