package dev.agentresilience.call;

import dev.agentresilience.Failure;

/** How an attempt ended, as its metrics name it. */
enum AttemptResult {
  SUCCESS,
  TRANSIENT,
  THROTTLED,
  EXHAUSTED,
  PERMANENT,
  TIMEOUT,
  SPENT,
  CANCELLED;

  static AttemptResult of(Failure.Kind kind) {
    return switch (kind) {
      case TRANSIENT -> TRANSIENT;
      case THROTTLED -> THROTTLED;
      case EXHAUSTED -> EXHAUSTED;
      case PERMANENT -> PERMANENT;
    };
  }

  boolean countsAgainstBreaker() {
    return this == TRANSIENT || this == EXHAUSTED || this == TIMEOUT;
  }
}
