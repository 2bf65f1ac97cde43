package dev.agentresilience.call;

import java.util.Locale;

/** How a call ended, as its metrics name it. */
enum CallOutcome {
  SUCCESS,
  REPLAYED,
  FALLBACK,
  FAILURE,
  REJECTED,
  UNKNOWN;

  String tag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
