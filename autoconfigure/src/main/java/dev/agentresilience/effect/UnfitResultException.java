package dev.agentresilience.effect;

/** A result cannot be stored or read back as it is. The message holds no part of its value. */
public final class UnfitResultException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  /** Takes no cause, since a parser's message quotes what it read. */
  public UnfitResultException(String message) {
    super(message);
  }
}
