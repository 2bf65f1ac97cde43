package dev.agentresilience.quota;

import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * This package counts microseconds, the unit of Redis's clock, which Lua's numbers hold exactly.
 */
final class Micros {

  static final long MILLISECOND = 1_000;
  static final long SECOND = 1_000_000;
  static final long MINUTE = 60 * SECOND;

  /** A moment before any reading, far enough from the end of the range to subtract from one. */
  static final long LONG_AGO = Long.MIN_VALUE / 4;

  private Micros() {}

  static long now(Timekeeper time) {
    return time.nanos() / 1_000;
  }

  /** Rounds up, so that no wait is shortened. */
  static long of(Duration duration) {
    return (Timekeeper.nanosOf(duration) + 999) / 1_000;
  }

  static Duration toDuration(long micros) {
    return Duration.ofNanos(TimeUnit.MICROSECONDS.toNanos(micros));
  }
}
