package dev.agentresilience.call.metrics;

import java.util.Locale;

/** How a call ended, as its metrics name it. */
public enum CallOutcome {
  SUCCESS,
  REPLAYED,
  FALLBACK,
  FAILURE,
  REJECTED,
  UNKNOWN;

  public String tag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
