package dev.agentresilience.task.definition;

/** A failure that the library itself has found and classified. Its message is safe to log. */
public final class BodyFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  private final boolean permanent;

  BodyFailedException(String message, boolean permanent) {
    super(message, null, false, false);
    this.permanent = permanent;
  }

  public boolean isPermanent() {
    return permanent;
  }
}
