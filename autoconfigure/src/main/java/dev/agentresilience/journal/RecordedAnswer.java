package dev.agentresilience.journal;

import java.util.Objects;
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

  /** The JSON, for an adapter that reads this format. */
  public String jsonIn(String expected) {
    if (!format.equals(expected)) {
      throw new IllegalStateException(
          "This run's conversation was recorded in the format \"%s\", by a newer version or another AI library. Resume it with the application that began it."
              .formatted(format));
    }
    return Objects.requireNonNull(json);
  }

  /** Leaves out the answer, which does not belong in a log. */
  @Override
  public String toString() {
    return "RecordedAnswer[" + format + ", " + model + "]";
  }
}
