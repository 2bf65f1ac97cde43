package dev.agentresilience.quota.ledger;

import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * This package counts microseconds, the unit of Redis's clock, which Lua's numbers hold exactly.
 */
public final class Micros {

  public static final long MILLISECOND = 1_000;
  public static final long SECOND = 1_000_000;
  public static final long MINUTE = 60 * SECOND;

  /** A moment before any reading, far enough from the end of the range to subtract from one. */
  public static final long LONG_AGO = Long.MIN_VALUE / 4;

  private Micros() {}

  public static long now(Timekeeper time) {
    return time.nanos() / 1_000;
  }

  /** Rounds up, so that no wait is shortened. */
  public static long of(Duration duration) {
    return (Timekeeper.nanosOf(duration) + 999) / 1_000;
  }

  public static Duration toDuration(long micros) {
    return Duration.ofNanos(TimeUnit.MICROSECONDS.toNanos(micros));
  }
}
