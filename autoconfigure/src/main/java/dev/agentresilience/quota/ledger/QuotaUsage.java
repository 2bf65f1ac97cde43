package dev.agentresilience.quota.ledger;

/** What an attempt takes from a quota, or, with negative parts, gives back. */
public record QuotaUsage(long requests, long input, long output) {

  /** More than any model takes, and small enough that sums stay exact in Lua. */
  private static final long MOST_TOKENS = 1_000_000_000_000L;

  public static final QuotaUsage NOTHING = new QuotaUsage(0, 0, 0);

  public static QuotaUsage ofAttempt(long input, long output) {
    return new QuotaUsage(1, bounded(input), bounded(output));
  }

  private static long bounded(long tokens) {
    return Math.max(0, Math.min(MOST_TOKENS, tokens));
  }

  public QuotaUsage minus(QuotaUsage other) {
    return new QuotaUsage(requests - other.requests, input - other.input, output - other.output);
  }

  public boolean covers(QuotaUsage other) {
    return requests >= other.requests && input >= other.input && output >= other.output;
  }
}
