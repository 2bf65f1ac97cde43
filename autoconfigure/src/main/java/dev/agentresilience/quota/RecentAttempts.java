package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Micros;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** The attempts of the last minute, and how many of them the server did not throttle. */
final class RecentAttempts {

  private static final long GRAIN = 20 * Micros.MILLISECOND;

  private static final class Sample {
    final long time;
    double sent;
    double accepted;

    Sample(long time) {
      this.time = time;
    }
  }

  /** The most that any one span held. */
  record Peak(double sent, double accepted) {}

  private final Deque<Sample> samples = new ArrayDeque<>();

  void sent(long now, double attempts) {
    Sample last = samples.peekLast();
    if (last == null || now - last.time >= GRAIN) {
      last = new Sample(now);
      samples.addLast(last);
      while (now - samples.getFirst().time > Micros.MINUTE) {
        samples.removeFirst();
      }
    }
    last.sent += attempts;
    last.accepted += attempts;
  }

  /** A throttle comes back quickly, so it is taken for one of the latest attempts. */
  void throttled(double attempts) {
    double left = attempts;
    Iterator<Sample> latestFirst = samples.descendingIterator();
    while (left > 0 && latestFirst.hasNext()) {
      Sample sample = latestFirst.next();
      double taken = Math.min(left, sample.accepted);
      sample.accepted -= taken;
      left -= taken;
    }
  }

  Peak peak(long from, long span) {
    Iterator<Sample> leaving = samples.iterator();
    Sample oldest = null;
    double sent = 0;
    double accepted = 0;
    double mostSent = 0;
    double mostAccepted = 0;
    for (Sample sample : samples) {
      if (sample.time < from) {
        leaving.next();
        continue;
      }
      if (oldest == null) {
        oldest = leaving.next();
      }
      sent += sample.sent;
      accepted += sample.accepted;
      // A sample reaches one grain past its time, and must end inside the span.
      while (sample.time + GRAIN - oldest.time > span) {
        sent -= oldest.sent;
        accepted -= oldest.accepted;
        oldest = leaving.next();
      }
      mostSent = Math.max(mostSent, sent);
      mostAccepted = Math.max(mostAccepted, accepted);
    }
    return new Peak(mostSent, mostAccepted);
  }
}
