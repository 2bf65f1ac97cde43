package dev.agentresilience.quota.ledger;

import java.util.Map;
import java.util.TreeMap;

/**
 * The log of one limit. Admissions within a thousandth of the period share an entry that carries
 * the time of the last, so the log stays small and errs only towards waiting. {@code admit.lua}
 * keeps the same log in Redis.
 */
final class Window {

  private static final int SLOTS = 1_000;
  private static final long LONGEST_MARGIN = 250 * Micros.MILLISECOND;

  /** Keeps one absurd report of usage from closing a domain for good. */
  static final int MOST_PERIODS_OF_DEBT = 10;

  private static final class Entry {
    long time;
    long amount;
  }

  private final long period;
  private final long slotLength;
  private final long margin;
  private final TreeMap<Long, Entry> entries = new TreeMap<>();
  private long used;
  private long debtUntil = Micros.LONG_AGO;
  private long coldUntil = Micros.LONG_AGO;

  Window(long period) {
    this.period = period;
    this.slotLength = Math.max(1, period / SLOTS);
    this.margin = Math.min(period / 64, LONGEST_MARGIN);
  }

  /** The first requests after a lull open connections and load classes, so they arrive latest. */
  void startIfIdle(long now) {
    if (used(now) == 0) {
      coldUntil = now + period + Math.min(period / 8, LONGEST_MARGIN);
    }
  }

  /** When the place of an admission comes free for a caller that queues. */
  long lapseOf(long admittedAt) {
    return Math.max(admittedAt + period + margin, coldUntil);
  }

  long used(long now) {
    while (now >= coldUntil
        && !entries.isEmpty()
        && entries.firstEntry().getValue().time + period + margin <= now) {
      used -= entries.pollFirstEntry().getValue().amount;
    }
    return used;
  }

  /**
   * The time until {@code cost} fits under {@code limit}; one above the limit needs an empty log.
   *
   * @param queueing adds a margin: a request sent the instant that an old one lapses can overtake
   *     that one's time in transit, and the server would count both
   */
  long delay(long now, long cost, long limit, boolean queueing) {
    long excess = used(now) + Math.min(cost, limit) - limit;
    long fitsAt = now;
    for (Entry entry : entries.values()) {
      if (excess <= 0) {
        break;
      }
      excess -= entry.amount;
      fitsAt = queueing ? lapseOf(entry.time) : entry.time + period;
    }
    return Math.max(0, Math.max(fitsAt, debtUntil) - now);
  }

  /** Counts use. More than a whole period allows closes the window until it is paid off. */
  void add(long now, long amount, double limit) {
    if (amount <= 0) {
      return;
    }
    used = used(now) + amount;
    Entry entry = entries.computeIfAbsent(now / slotLength, slot -> new Entry());
    entry.time = Math.max(entry.time, now);
    entry.amount += amount;
    if (amount > limit) {
      double periods = Math.min(amount / limit, MOST_PERIODS_OF_DEBT);
      debtUntil = Math.max(debtUntil, now + (long) (periods * period));
    }
  }

  /** The amounts in so many slots a period, oldest first, each by the time of its last use. */
  Map<Long, Long> inSlots(int slots) {
    long length = Math.max(1, period / slots);
    TreeMap<Long, Long> amounts = new TreeMap<>();
    for (Entry entry : entries.descendingMap().values()) {
      Long later = amounts.ceilingKey(entry.time);
      boolean isInItsSlot = later != null && later - entry.time < length;
      amounts.merge(isInItsSlot ? later : entry.time, entry.amount, Long::sum);
    }
    return amounts;
  }

  /** Gives back part of what was counted at {@code time}, unless that has lapsed. */
  void subtract(long time, long amount) {
    Entry entry = entries.get(time / slotLength);
    if (entry != null) {
      long returned = Math.min(amount, entry.amount);
      entry.amount -= returned;
      used -= returned;
    }
  }
}
