package dev.agentresilience.quota;

/** What an attempt takes from a quota, or, with negative parts, gives back. */
record Cost(long requests, long input, long output) {

  /** More than any model takes, and small enough that sums stay exact in Lua. */
  private static final long MOST_TOKENS = 1_000_000_000_000L;

  static final Cost NOTHING = new Cost(0, 0, 0);

  static Cost ofAttempt(long input, long output) {
    return new Cost(1, bounded(input), bounded(output));
  }

  private static long bounded(long tokens) {
    return Math.max(0, Math.min(MOST_TOKENS, tokens));
  }

  Cost minus(Cost other) {
    return new Cost(requests - other.requests, input - other.input, output - other.output);
  }

  boolean covers(Cost other) {
    return requests >= other.requests && input >= other.input && output >= other.output;
  }
}
