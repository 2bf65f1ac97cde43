package dev.agentresilience.quota;

/** The quota of one tenant or key, which lives only while it matters. */
public interface ScopedQuota extends Quota {

  /** Whether a new quota would do the same: nothing is counted, learnt, awaited or left to tell. */
  boolean isIdle();

  /** Whether a pause that the server asked for is under way. */
  boolean isPaused();

  /**
   * Gives each of its limits the amount that these settings have for that kind and period, or lifts
   * it. Past use still counts, and those who wait are judged anew.
   */
  void changeRates(QuotaSettings settings);
}
