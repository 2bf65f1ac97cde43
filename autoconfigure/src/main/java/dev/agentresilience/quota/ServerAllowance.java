package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.quota.ledger.QuotaUsage;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** This process's share of what the latest response's headers left, less what it has sent since. */
final class ServerAllowance {

  private static final class Balance {
    final Dimension dimension;
    final long since;
    final long until;
    final double refillPerMicro;
    long left;

    Balance(RemainingLimit remaining, long now, long longest, int processes) {
      dimension = remaining.dimension();
      since = now;
      until = now + Math.min(remaining.reset(), longest);
      refillPerMicro = (double) remaining.refill() / Math.max(1, remaining.reset()) / processes;
      left = (remaining.remaining() + processes - 1) / processes;
    }

    /** Output is not known beforehand, so any balance at all lets an attempt go. */
    long needed(QuotaUsage cost) {
      return dimension == Dimension.REQUESTS || dimension == Dimension.OUTPUT_TOKENS
          ? 1
          : Math.max(1, cost.input());
    }
  }

  private record Sent(long time, QuotaUsage cost) {}

  /** An attempt that failed without a response must not be waited for for ever. */
  private static final long ANSWERED_WITHIN = 5 * Micros.SECOND;

  private static final int MOST_UNANSWERED = 1_000;

  private final Deque<Sent> unanswered = new ArrayDeque<>();
  private final long longest;
  private List<Balance> balances = List.of();

  /** Headers are believed for no longer than {@code longest}. */
  ServerAllowance(Duration longest) {
    this.longest = Micros.of(longest);
  }

  /** A response knows nothing of the attempts sent after its own, so those are taken off. */
  void replace(List<RemainingLimit> remaining, long now, int processes) {
    balances = remaining.stream().map(one -> new Balance(one, now, longest, processes)).toList();
    unanswered.removeIf(sent -> now - sent.time() > ANSWERED_WITHIN);
    unanswered.pollFirst();
    unanswered.forEach(sent -> take(sent.cost()));
  }

  void sent(QuotaUsage cost, long now) {
    take(cost);
    if (!balances.isEmpty()) {
      unanswered.addLast(new Sent(now, cost));
      if (unanswered.size() > MOST_UNANSWERED) {
        unanswered.removeFirst();
      }
    }
  }

  void neverSent(QuotaUsage cost) {
    giveBack(cost);
    unanswered.pollLast();
  }

  /** When the server will have room for the cost, which may be in the past. */
  long readyAt(QuotaUsage cost) {
    long ready = Micros.LONG_AGO;
    for (Balance balance : balances) {
      long missing = balance.needed(cost) - balance.left;
      if (missing > 0) {
        double refilledAt = balance.since + Math.ceil(missing / balance.refillPerMicro);
        ready = Math.max(ready, (long) Math.min(refilledAt, (double) balance.until));
      }
    }
    return ready;
  }

  void take(QuotaUsage cost) {
    for (Balance balance : balances) {
      balance.left -= balance.needed(cost);
    }
  }

  void giveBack(QuotaUsage cost) {
    for (Balance balance : balances) {
      balance.left += balance.needed(cost);
    }
  }

  /** When the headers no longer bind. */
  long until() {
    long latest = Micros.LONG_AGO;
    for (Balance balance : balances) {
      latest = Math.max(latest, balance.until);
    }
    return latest;
  }
}
