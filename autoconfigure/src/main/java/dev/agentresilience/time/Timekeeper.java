package dev.agentresilience.time;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The only source of time and delay in the library. */
public interface Timekeeper {

  /** Monotonic nanoseconds since this timekeeper began, so two readings compare with {@code <}. */
  long nanos();

  /** Wall time, for what is shown to people or compared with a server's dates. */
  Instant now();

  /** Runs a short task that never blocks after the delay. Cancelling the result drops the task. */
  Future<?> schedule(long delayNanos, Runnable task);

  /**
   * The same for the next round of a job that only looks for work. Where time is skipped, it runs
   * once for all the rounds that it has missed.
   */
  default Future<?> schedulePoll(long delayNanos, Runnable task) {
    return schedule(delayNanos, task);
  }

  /** The executor to hand work to, so that no time is skipped while that work is under way. */
  default Executor track(Executor threads) {
    return threads;
  }

  /** The same for short work that nothing waits for, which may be put off while other work runs. */
  default Executor trackAsPoll(Executor threads) {
    return threads;
  }

  /** A number from 0 up to 1 by which to spread a wait. */
  default double jitter() {
    return ThreadLocalRandom.current().nextDouble();
  }

  /** Completes after the delay, on the timer's thread. Cancelling it drops the timer. */
  default CompletableFuture<Boolean> sleep(long nanos) {
    CompletableFuture<Boolean> woken = new CompletableFuture<>();
    Future<?> timer = schedule(nanos, () -> woken.complete(true));
    woken.whenComplete((ignored, cancelled) -> timer.cancel(false));
    return woken;
  }

  /** A duration in nanoseconds, capped at 50 years so that adding a few to a reading is safe. */
  static long nanosOf(Duration duration) {
    return Math.min(TimeUnit.NANOSECONDS.convert(duration), TimeUnit.DAYS.toNanos(50 * 365));
  }
}
