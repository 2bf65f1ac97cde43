package dev.agentresilience.quota.ledger;

/**
 * A rate learnt from throttles. It starts just under what the server accepted, lingers there,
 * passes it after {@code recovery} microseconds, and then climbs fast until it is lifted.
 *
 * @param accepted the requests a second that the server let through
 * @param since when it was learnt, by this process's clock
 */
public record LearntRate(double accepted, long recovery, long since) {

  private static final double HEADROOM = 0.03;
  private static final int RECOVERIES_UNTIL_LIFTED = 3;

  public double perSecond(long now) {
    double progress = (double) (now - since) / recovery;
    return accepted * (1 - HEADROOM + HEADROOM * Math.pow(progress, 5));
  }

  public long liftedAt() {
    return since + RECOVERIES_UNTIL_LIFTED * recovery;
  }
}
