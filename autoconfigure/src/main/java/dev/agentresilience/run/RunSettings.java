package dev.agentresilience.run;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The {@code run} keys. A null limit is unset. */
public record RunSettings(
    int maxRetries,
    int maxRepeats,
    Duration deadline,
    @Nullable Long maxCalls,
    @Nullable Long maxTokens) {

  private static final Duration DEFAULT_DEADLINE = Duration.ofHours(1);

  /** The default gives way to a task's longer timeout. Any other value was meant, and holds. */
  Duration deadlineWithin(Duration taskTimeout) {
    return deadline.equals(DEFAULT_DEADLINE) && taskTimeout.compareTo(deadline) > 0
        ? taskTimeout
        : deadline;
  }
}
