package dev.agentresilience;

/** The key was first used with other arguments. The body did not run. */
public class IdempotencyConflictException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  public IdempotencyConflictException(String message) {
    super(message, null);
  }
}
