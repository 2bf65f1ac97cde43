package dev.agentresilience.quota;

import dev.agentresilience.quota.RecentAttempts.Peak;
import dev.agentresilience.quota.ledger.LearntRate;
import dev.agentresilience.quota.ledger.LedgerDecision.PeerActivity;
import dev.agentresilience.quota.ledger.Micros;
import org.jspecify.annotations.Nullable;

/**
 * Learns the server's real rate from what it accepted before it throttled. Throttles within a
 * second are one episode: each sharpens the estimate, but the pace steps down once.
 */
final class RateLearner {

  private static final long EPISODE = Micros.SECOND;

  /** Fewer attempts than this say nothing about a rate. */
  private static final int FEWEST_ATTEMPTS = 10;

  /** Up to this share of throttles is put down to transit, unless they keep coming. */
  private static final double TOLERATED = 0.02;

  private static final int PERSISTENT_EPISODES = 3;
  private static final long RECOVERY_PER_THROTTLE = 4 * Micros.SECOND;
  private static final long LONGEST_RECOVERY = 20 * Micros.SECOND;

  private final RecentAttempts recentAttempts = new RecentAttempts();
  private @Nullable LearntRate pace;
  private long throttles;
  private int episodesInARow;
  private long lastThrottleAt = Micros.LONG_AGO;
  private long rememberUntil = Micros.LONG_AGO;
  private long episodeAt = Micros.LONG_AGO;
  private long previousEpisodeEnd = Micros.LONG_AGO;
  private double paceBeforeEpisode = Double.POSITIVE_INFINITY;

  void sent(long now, int attempts) {
    recentAttempts.sent(now, attempts);
  }

  /** Takes in what the other processes did and learnt. */
  void addPeerActivity(long now, PeerActivity peers) {
    if (peers.sent() > 0 || peers.throttled() > 0) {
      // Of the attempts during a long silence, only the last second's part belongs here.
      double recent = Math.min(1, (double) Micros.SECOND / Math.max(1, peers.span()));
      recentAttempts.sent(now, peers.sent() * recent);
      recentAttempts.throttled(peers.throttled() * recent);
    }
    if (peers.throttled() > 0 && peers.span() < Micros.MINUTE) {
      note(now, peers.throttled(), 0);
    }
    if (peers.pace() != null) {
      pace = peers.pace();
    }
  }

  /** Returns the new pace, or null if the throttle taught nothing. */
  @Nullable LearntRate throttled(long now, long serverWait) {
    // A long wait hints at a long window, over which a burst says little.
    long span = Math.max(Micros.SECOND, Math.min(serverWait, Micros.MINUTE));
    recentAttempts.throttled(1);
    note(now, 1, span);
    Peak peak =
        recentAttempts.peak(
            Math.max(now - 3 * span, Math.min(previousEpisodeEnd, now - span)), span);
    if (perSecond(now) == Double.POSITIVE_INFINITY && !(peak.accepted() >= 1 && isTrend(now))) {
      return null;
    }
    double perSpan = Math.max(1, Math.max(peak.accepted(), peak.sent() / 2));
    double seconds = (double) span / Micros.SECOND;
    double accepted = Math.max(0.5 / seconds, Math.min(perSpan / seconds, paceBeforeEpisode));
    long recovery = Math.min(Math.max(1, throttles - 1) * RECOVERY_PER_THROTTLE, LONGEST_RECOVERY);
    pace = new LearntRate(accepted, Math.max(recovery, 2 * span), now);
    return pace;
  }

  private void note(long now, long count, long span) {
    if (now >= watchUntil()) {
      throttles = 0;
    }
    if (now - episodeAt >= EPISODE) {
      boolean soonAfter = now - lastThrottleAt < 5 * Math.max(span, Micros.SECOND);
      episodesInARow = soonAfter ? episodesInARow + 1 : 1;
      previousEpisodeEnd = lastThrottleAt;
      paceBeforeEpisode = perSecond(now);
      episodeAt = now;
    }
    throttles += count;
    lastThrottleAt = now;
    rememberUntil = Math.max(rememberUntil, now + span + Micros.MINUTE);
  }

  private boolean isTrend(long now) {
    Peak minute = recentAttempts.peak(now - Micros.MINUTE, 2 * Micros.MINUTE);
    return throttles > 1
        && minute.sent() >= FEWEST_ATTEMPTS
        && (minute.sent() - minute.accepted() > TOLERATED * minute.sent()
            || episodesInARow >= PERSISTENT_EPISODES);
  }

  /** Infinite where there is no pace. */
  double perSecond(long now) {
    return pace == null || now >= pace.liftedAt() ? Double.POSITIVE_INFINITY : pace.perSecond(now);
  }

  /** The gap to keep between two attempts, or 0. */
  long spacing(long now) {
    return Math.round(Micros.SECOND / perSecond(now));
  }

  /** Until when attempts must be counted or paced, even in a domain with no limit. */
  long watchUntil() {
    return pace == null ? rememberUntil : Math.max(rememberUntil, pace.liftedAt());
  }
}
