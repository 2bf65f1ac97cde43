package dev.agentresilience.autoconfigure;

/** A value that its key does not take. It never holds the value, which can be a secret. */
final class BadValue extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String fix;

  /** The fault continues a sentence whose subject is the value. */
  BadValue(String fault, String fix) {
    super(fault, null, false, false);
    this.fix = fix;
  }

  String fix() {
    return fix;
  }
}
