package dev.agentresilience.fleet;

import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Time that runs by itself, and that a test can move on too. A timeout can then be longer than any
 * stall, and still take no time.
 */
final class RunningTime extends ManualTime implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(10);

  private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();

  RunningTime() {
    ticker.scheduleWithFixedDelay(() -> advance(TICK), 0, TICK.toNanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public void close() {
    ticker.shutdown();
  }
}
