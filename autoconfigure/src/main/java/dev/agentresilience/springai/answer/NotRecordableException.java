package dev.agentresilience.springai.answer;

/** Part of an answer would be lost in the journal, and the next request might need it. */
public final class NotRecordableException extends Exception {
  private static final long serialVersionUID = 1L;

  /** The text names that part by its type, and quotes no content. */
  NotRecordableException(String what) {
    super(what, null, false, false);
  }
}
