package dev.agentresilience.quota;

import java.time.Duration;
import java.util.List;

/** This process's share of what the latest response's headers left, less what it has sent since. */
final class Allowance {

  private static final class Balance {
    final Dimension dimension;
    final long since;
    final long until;
    final double refillPerMicro;
    long left;

    Balance(Headroom headroom, long now, long longest, int processes) {
      dimension = headroom.dimension();
      since = now;
      until = now + Math.min(headroom.reset(), longest);
      refillPerMicro = (double) headroom.refill() / Math.max(1, headroom.reset()) / processes;
      left = (headroom.remaining() + processes - 1) / processes;
    }

    /** Output is not known beforehand, so any balance at all lets an attempt go. */
    long needed(Cost cost) {
      return dimension == Dimension.REQUESTS || dimension == Dimension.OUTPUT_TOKENS
          ? 1
          : Math.max(1, cost.input());
    }
  }

  private final long longest;
  private List<Balance> balances = List.of();

  /** Headers are believed for no longer than {@code longest}. */
  Allowance(Duration longest) {
    this.longest = Micros.of(longest);
  }

  void replace(List<Headroom> headroom, long now, int processes) {
    balances = headroom.stream().map(one -> new Balance(one, now, longest, processes)).toList();
  }

  /** When the server will have room for the cost, which may be in the past. */
  long readyAt(Cost cost) {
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

  void take(Cost cost) {
    for (Balance balance : balances) {
      balance.left -= balance.needed(cost);
    }
  }

  void giveBack(Cost cost) {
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
