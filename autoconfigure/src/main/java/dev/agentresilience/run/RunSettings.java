package dev.agentresilience.run;

import dev.agentresilience.settings.annotation.Range;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationStyle;

/**
 * The {@code run} keys.
 *
 * @param maxRetries Most retries of all calls of a run together.
 * @param maxRepeats Failures of one tool with the same arguments in a run, after which that call is
 *     rejected.
 * @param deadline Time for a whole run. The default gives way to a task's longer timeout.
 * @param maxCalls Most calls of a run.
 * @param maxTokens Most tokens of a run.
 */
public record RunSettings(
    @DefaultValue("100") @Range(min = "0", max = "1000000000") int maxRetries,
    @DefaultValue("2") @Range(min = "1", max = "1000000000") int maxRepeats,
    @DefaultValue(RunSettings.DEFAULT_DEADLINE) @Range(min = "1ms", max = "365d") Duration deadline,
    @Range(min = "1", max = "1000000000000") @Nullable Long maxCalls,
    @Range(min = "1", max = "1000000000000") @Nullable Long maxTokens) {

  static final String DEFAULT_DEADLINE = "1h";

  /** The default gives way to a task's longer timeout. Any other value was meant, and holds. */
  Duration deadlineWithin(Duration taskTimeout) {
    return taskTimeout.compareTo(deadline) > 0
            && deadline.equals(DurationStyle.detectAndParse(DEFAULT_DEADLINE))
        ? taskTimeout
        : deadline;
  }
}
