package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Micros;
import java.time.Duration;
import java.util.function.DoubleSupplier;

/** The pause that a server asked for, and the stagger with which callers resume after it. */
final class Cooldown {

  private static final long LONGEST_STAGGER = 5 * Micros.SECOND;

  private final long longest;
  private final DoubleSupplier random;
  private long until = Micros.LONG_AGO;
  private long stagger;
  private int returning;
  private boolean othersResumeToo;
  private int resumingCallers;
  private int resumed;

  Cooldown(Duration longest, DoubleSupplier random) {
    this.longest = Micros.of(longest);
    this.random = random;
  }

  /** Pauses after a throttle of our own, whose caller will come back. Returns the capped pause. */
  long begin(long now, long wait) {
    long pause = Math.min(wait, longest);
    if (pause > 0) {
      extend(now, pause);
      returning++;
    }
    return pause;
  }

  /** Joins a pause that Redis reports, which may be the echo of our own. */
  void join(long now, long left) {
    long pause = Math.min(left, longest);
    if (pause > 0 && now + pause > until) {
      boolean begunElsewhere = now >= until;
      extend(now, pause);
      othersResumeToo |= begunElsewhere;
    }
  }

  private void extend(long now, long pause) {
    if (now >= until) {
      stagger = 0;
      returning = 0;
      othersResumeToo = false;
    }
    until = Math.max(until, now + pause);
    stagger = Math.max(stagger, Math.min(pause / 4, LONGEST_STAGGER));
    resumed = 0;
  }

  long until() {
    return until;
  }

  /** When the last turn has passed. */
  long overAt() {
    return until + stagger;
  }

  /** When the next caller may go, once the pause has ended. A lone caller goes at once. */
  long nextTurn(int queued) {
    if (resumed == 0) {
      resumingCallers = Math.max(queued, returning);
    }
    int turn = resumed++;
    if (resumingCallers <= 1 && !othersResumeToo) {
      return until;
    }
    double place = Math.min(1, (turn + random.getAsDouble()) / resumingCallers);
    return until + (long) (place * stagger);
  }
}
