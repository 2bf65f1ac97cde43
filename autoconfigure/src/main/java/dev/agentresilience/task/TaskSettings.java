package dev.agentresilience.task;

import dev.agentresilience.time.Backoff;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one task, with every default filled in.
 *
 * @param command null where the task is a method
 * @param retention how long a run that is done keeps its id known
 */
public record TaskSettings(
    @Nullable CronSchedule schedule,
    @Nullable CommandSettings command,
    Duration timeout,
    @Nullable String domain,
    Duration retention,
    Retry retry) {

  /** The {@code retry} keys. The attempts include the first. */
  public record Retry(
      int maxAttempts, Duration initialDelay, Duration maxDelay, double multiplier, double jitter) {

    /** The wait after this many failed attempts, in the whole milliseconds that the store keeps. */
    Duration delayAfter(int failedAttempts, double random) {
      return Duration.ofMillis(
          new Backoff(initialDelay, maxDelay, multiplier, jitter)
              .after(failedAttempts, random)
              .toMillis());
    }
  }
}
