package dev.agentresilience.quota.ledger;

import java.util.ArrayList;
import java.util.List;

/**
 * Keeps tenants and tasks from taking a whole period at once, after which another's call would wait
 * until all that lapses. They take about a third, and the rest is spaced so that it lasts until
 * then. {@code admit.lua} does the same in Redis.
 */
final class BurstLimit {

  /** A longer period is an allowance, and to spread it would slow a batch down by hours. */
  private static final long LONGEST_PERIOD = 60 * Micros.SECOND;

  /** The gap between two spaced admissions, in the limit's intervals. */
  private static final double STRETCH = 1.5;

  private static final int SPANS = 32;

  /** The use since admissions that lapse at about one time. */
  private static final class Span {
    long lapsesBy;

    /** From when the room that is left lasts until they lapse. */
    double readyAt;
  }

  private final long period;

  /** Each lapses later than the one before it, and is ready sooner. */
  private final List<Span> spans = new ArrayList<>(0);

  private long lastAt = Micros.LONG_AGO;

  BurstLimit(long period) {
    this.period = period;
  }

  /** Comes before an admission is counted while tenants or tasks wait. */
  void admitting(long now, long lapsesAt) {
    if (period > LONGEST_PERIOD) {
      return;
    }
    lastAt = now;
    long length = Math.max(1, period / SPANS);
    Span newest = new Span();
    newest.lapsesBy = (Math.floorDiv(lapsesAt, length) + 1) * length;
    newest.readyAt = lapsesAt - period * STRETCH;
    spans.removeIf(span -> span.lapsesBy <= now || span.readyAt <= newest.readyAt);
    if (spans.isEmpty() || spans.get(spans.size() - 1).lapsesBy < newest.lapsesBy) {
      spans.add(newest);
    }
  }

  /** Counts use, or with a negative amount its return. */
  void add(long amount, double limit) {
    for (Span span : spans) {
      span.readyAt += gap(amount, limit);
    }
  }

  /**
   * It is never more than the cost's own gap, so that another's large request holds up no small
   * one. A caller that can never wait for so long is let through, since there is room.
   */
  long delay(long now, long cost, double limit, long patience) {
    double gap = gap(cost, limit);
    for (Span span : spans) {
      if (span.lapsesBy > now && gap <= patience) {
        return (long) Math.max(0, Math.min(span.readyAt, lastAt + gap) - now);
      }
    }
    return 0;
  }

  private double gap(long amount, double limit) {
    return amount / limit * period * STRETCH;
  }
}
