package dev.agentresilience.effect.arguments;

/** A value has no canonical form. The message completes "it ...", and holds no value. */
final class NotPlainDataException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  NotPlainDataException(String message) {
    super(message);
  }

  static NotPlainDataException holds(Class<?> type) {
    return new NotPlainDataException("holds a " + type.getName() + ", which is not plain data");
  }

  /** Why reading a value failed, without the message of a foreign exception, which may quote it. */
  static String reasonFor(Throwable failure) {
    return failure instanceof NotPlainDataException
        ? String.valueOf(failure.getMessage())
        : "caused a " + failure.getClass().getName();
  }
}
