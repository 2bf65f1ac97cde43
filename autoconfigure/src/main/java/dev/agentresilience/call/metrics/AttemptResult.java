package dev.agentresilience.call.metrics;

import dev.agentresilience.Failure;

/** How an attempt ended, as its metrics name it. */
public enum AttemptResult {
  SUCCESS,
  TRANSIENT,
  THROTTLED,
  EXHAUSTED,
  PERMANENT,
  TIMEOUT,
  SPENT,
  CANCELLED;

  public static AttemptResult of(Failure.Kind kind) {
    return switch (kind) {
      case TRANSIENT -> TRANSIENT;
      case THROTTLED -> THROTTLED;
      case EXHAUSTED -> EXHAUSTED;
      case PERMANENT -> PERMANENT;
    };
  }

  public boolean countsAgainstBreaker() {
    return this == TRANSIENT || this == EXHAUSTED || this == TIMEOUT;
  }
}
