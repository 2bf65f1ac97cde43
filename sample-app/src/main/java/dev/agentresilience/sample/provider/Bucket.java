package dev.agentresilience.sample.provider;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A limit for a minute, which refills evenly, as the providers' do. */
final class Bucket {
  private final long limit;
  private final long nanosEach;
  private long fullAt = System.nanoTime();

  Bucket(long limit) {
    this.limit = limit;
    nanosEach = TimeUnit.MINUTES.toNanos(1) / limit;
  }

  long limit() {
    return limit;
  }

  long remaining() {
    return limit - (untilFull().toNanos() + nanosEach - 1) / nanosEach;
  }

  Duration untilFull() {
    return Duration.ofNanos(Math.max(0, fullAt - System.nanoTime()));
  }

  Duration untilRoomFor(long amount) {
    return Duration.ofNanos(Math.max(0, amount - remaining()) * nanosEach);
  }

  void take(long amount) {
    fullAt = System.nanoTime() + untilFull().toNanos() + amount * nanosEach;
  }
}
