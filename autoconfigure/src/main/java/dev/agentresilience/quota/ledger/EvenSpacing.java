package dev.agentresilience.quota.ledger;

/**
 * Spreads one limit's admissions over its period while tenants or tasks queue for it. Places that
 * were taken together come free together, so a newcomer's turn could otherwise be a whole period
 * away. {@code admit.lua} does the same in Redis.
 */
final class EvenSpacing {

  /** Slower than places come free, so that a gap left by a stall does not recur in every period. */
  private static final double STRETCH = 1.03;

  private long until = Micros.LONG_AGO;
  private long at;

  /**
   * The time from {@link #at} to the next admission. Tokens that come back can make it negative.
   */
  private double owed;

  /** A waiter has found no room, and will wait for so long. */
  void keepUp(long now, long delay) {
    if (now >= until) {
      owed = 0;
      at = now;
    }
    until = Math.max(until, now + delay + Micros.SECOND);
  }

  /** Counts use, or with a negative amount its return. */
  void add(long now, long amount, double limit, long period) {
    if (now < until) {
      owed = owedAt(now) + Math.min(amount / limit, 1) * period * STRETCH;
      at = now;
    }
  }

  long delay(long now) {
    return now < until ? (long) Math.max(0, owedAt(now)) : 0;
  }

  private double owedAt(long now) {
    return Math.max(owed - (now - at), Math.min(owed, -LocalLedger.CATCH_UP));
  }
}
