package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import java.time.temporal.ChronoUnit;

/** The text that the built-in channels have in common. */
final class AlertText {
  private static final int LONGEST_ID = 256;
  private static final int LONGEST_TEXT = 1_000;

  private AlertText() {}

  /** The id is not redacted, though it may look like a secret, because a person acts on it. */
  static String detail(String label, String id, String text) {
    String shownId = Redaction.cut(id, LONGEST_ID).replaceAll("\\p{Cntrl}", " ");
    return (label + ": " + shownId + "\n" + Redaction.of(text, LONGEST_TEXT)).strip();
  }

  /** One line, fit for a mail header. */
  static String headline(Alert alert) {
    return ("[" + alert.application() + "] " + alert.summary()).replaceAll("\\p{Cntrl}", " ");
  }

  static String body(Alert alert) {
    return (alert.detail() + "\nAt " + alert.at().truncatedTo(ChronoUnit.SECONDS)).strip();
  }
}
