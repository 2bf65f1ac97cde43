package dev.agentresilience.store;

/** The value of a stored record. It is written as JSON, with its format's version in {@code v}. */
public interface Versioned {

  /** The version of the format, from 1. */
  int v();

  /** False where a field that the code relies on is null, so that the record counts as damaged. */
  default boolean hasRequiredFields() {
    return true;
  }
}
