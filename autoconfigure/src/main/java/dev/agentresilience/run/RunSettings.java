package dev.agentresilience.run;

import dev.agentresilience.journal.JournalLimits;
import dev.agentresilience.settings.annotation.Range;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code run} keys.
 *
 * @param maxRetries Most retries of all calls of a run together.
 * @param maxRepeats Failures of one tool with the same arguments in a run, after which that call is
 *     rejected.
 * @param deadline Time for a whole run. If unset, 1h or a task's longer timeout.
 * @param maxCalls Most calls of a run.
 * @param maxTokens Most tokens of a run, over all its attempts if it is durable.
 * @param maxCost Most money that a run spends. A durable one then asks for approval.
 * @param retention How long a run from openDurableRun is kept after its last use.
 * @param maxSteps Most steps that a durable run records.
 * @param maxStepSize Largest answer, result or value that a durable run records.
 * @param maxSize Most that a durable run records in all.
 */
public record RunSettings(
    @DefaultValue("100") @Range(min = "0", max = "1000000000") int maxRetries,
    @DefaultValue("2") @Range(min = "1", max = "1000000000") int maxRepeats,
    @Range(min = "1ms", max = "365d") @Nullable Duration deadline,
    @Range(min = "1", max = "1000000000000") @Nullable Long maxCalls,
    @Range(min = "1", max = "1000000000000") @Nullable Long maxTokens,
    @Nullable BigDecimal maxCost,
    @DefaultValue("7d") @Range(min = "1s", max = "3650d") Duration retention,
    @DefaultValue("100000") @Range(min = "1", max = "1000000") int maxSteps,
    @DefaultValue("16MB") @Range(min = "1KB", max = "64MB") DataSize maxStepSize,
    @DefaultValue("256MB") @Range(min = "1KB", max = "4GB") DataSize maxSize) {

  private static final Duration DEFAULT_DEADLINE = Duration.ofHours(1);

  public JournalLimits journalLimits() {
    return new JournalLimits(retention, maxStepSize.toBytes(), maxSteps, maxSize.toBytes());
  }

  /** The timeout is zero for a run that is no task's. */
  Duration deadlineWithin(Duration taskTimeout) {
    if (deadline != null) {
      return deadline;
    }
    return taskTimeout.compareTo(DEFAULT_DEADLINE) > 0 ? taskTimeout : DEFAULT_DEADLINE;
  }
}
