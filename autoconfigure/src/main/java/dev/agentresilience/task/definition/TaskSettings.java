package dev.agentresilience.task.definition;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.NotAbove;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.task.command.CommandSettings;
import dev.agentresilience.time.Backoff;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys of one task, with every default filled in.
 *
 * @param command null where the task is a method
 * @param retention how long a task run that is done keeps its id known
 * @param resume whether its conversations are recorded
 */
public record TaskSettings(
    @Nullable CronSchedule schedule,
    @Nullable CommandSettings command,
    Duration timeout,
    @Nullable String domain,
    Duration retention,
    boolean resume,
    Retry retry) {

  /**
   * The {@code retry} keys.
   *
   * @param maxAttempts Most attempts of a task run, the first included.
   * @param initialDelay Wait after the first failure.
   * @param maxDelay Longest wait, before jitter.
   * @param multiplier Growth of the wait from one failure to the next.
   * @param jitter Largest share that is added to a wait at random.
   */
  public record Retry(
      @DefaultValue("5") @Range(min = "1", max = "1000000") int maxAttempts,
      @DefaultValue("60s") @Range(min = "0", max = "365d") @NotAbove("max-delay")
          Duration initialDelay,
      @DefaultValue("1h") @Range(min = "0", max = "365d") Duration maxDelay,
      @DefaultValue("2") @Range(min = "1", max = "100") double multiplier,
      @DefaultValue("0.3") @Format(Format.Kind.FRACTION) double jitter) {

    /** The wait after this many failed attempts, in the whole milliseconds that the store keeps. */
    public Duration delayAfter(int failedAttempts, double random) {
      return Duration.ofMillis(
          new Backoff(initialDelay, maxDelay, multiplier, jitter)
              .after(failedAttempts, random)
              .toMillis());
    }
  }
}
