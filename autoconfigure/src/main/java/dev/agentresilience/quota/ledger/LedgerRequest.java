package dev.agentresilience.quota.ledger;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a quota has to ask and tell its ledger. Times are microseconds.
 *
 * @param demands the front of the queue, admitted in order until one does not fit
 * @param spacing the learnt gap between two admissions, or 0
 * @param pause a cooldown to tell the other processes of, or 0
 * @param throttles how many attempts were throttled since the last exchange
 * @param pace a newly learnt pace to tell the other processes of
 */
public record LedgerRequest(
    List<Demand> demands,
    List<Correction> corrections,
    long spacing,
    long pause,
    int throttles,
    @Nullable LearntRate pace) {

  /** Bounds the time that one script holds Redis. */
  public static final int MAX_BATCH = 64;

  /** One waiter, which has waited for {@code age} and can wait for {@code timeLeft} more. */
  public record Demand(QuotaUsage cost, long age, long timeLeft, Turn turn) {}

  /**
   * A waiter's place where parties take turns.
   *
   * @param amongParties whether a tenant or a task waits in its process
   * @param age how long it has waited since its process last had a turn
   * @param yields for how many admissions it lets the waiters of other processes go first
   */
  public record Turn(boolean amongParties, long age, int yields) {}

  /** The difference between what an earlier admission reserved and what it used. */
  public record Correction(Stamp admitted, QuotaUsage difference) {}

  /** When an admission was counted, by this process's clock and by Redis's. */
  public record Stamp(long local, long shared) {

    /** In place of the time of an admission that Redis did not see. */
    static final long UNSHARED = -1;
  }
}
