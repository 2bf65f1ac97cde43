package dev.agentresilience.journal;

import org.jspecify.annotations.Nullable;

/**
 * A model's answer in the form that its AI library's adapter stores.
 *
 * @param format a short name for that form, with its version
 * @param json null for an answer that cannot be recorded whole, and so is asked for again
 * @param model what the history calls it
 */
public record RecordedAnswer(
    String format, @Nullable String json, String model, long inputTokens, long outputTokens) {

  /** Leaves out the answer, which does not belong in a log. */
  @Override
  public String toString() {
    return "RecordedAnswer[" + format + ", " + model + "]";
  }
}
