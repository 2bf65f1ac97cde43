package dev.agentresilience.quota.ledger;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A ledger's answer. Times are microseconds.
 *
 * @param admitted how many of the demands, from the first, may start
 * @param refusal why the next demand may not; null if all were admitted
 * @param used the use of each limit, in order
 * @param peerActivity what the other processes have done since the last exchange
 */
public record LedgerDecision(
    int admitted,
    LedgerRequest.Stamp stamp,
    @Nullable Refusal refusal,
    List<Long> used,
    PeerActivity peerActivity) {

  /**
   * The first demand that did not fit.
   *
   * @param limit null where the learnt pace or a cooldown is in the way
   * @param delay the least time until it fits, as things stand
   * @param recheck when to ask again, which is sooner where another process can change things
   */
  public record Refusal(@Nullable Limit limit, long delay, long recheck) {}

  /** Others' attempts and throttles during the last {@code span}, their cooldown and their pace. */
  public record PeerActivity(
      long sent, long throttled, long span, long pause, @Nullable LearntRate pace) {

    static final PeerActivity NONE = new PeerActivity(0, 0, 0, 0, null);
  }
}
