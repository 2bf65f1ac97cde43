package dev.agentresilience.task;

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

    /** The jitter comes after the cap, so that runs that have reached it still spread out. */
    Duration delayAfter(int failedAttempts, double random) {
      double initial = (double) initialDelay.toMillis();
      double grown = initial == 0 ? 0 : initial * Math.pow(multiplier, failedAttempts - 1);
      double capped = Math.min(grown, (double) maxDelay.toMillis());
      return Duration.ofMillis((long) (capped * (1 + jitter * random)));
    }
  }
}
