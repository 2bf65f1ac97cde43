package dev.agentresilience;

import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a durable run has done in all its attempts. It holds no answer, result or argument.
 *
 * @param scope its tenant, or null if it has none
 * @param steps oldest first
 * @param cost all that it was charged, for attempts that failed too, and nothing for a replay
 */
public record RunHistory(String id, @Nullable String scope, List<RunStep> steps, BigDecimal cost) {

  public RunHistory {
    steps = List.copyOf(steps);
  }

  /** Each answer counts once, however often it was replayed. */
  public long inputTokens() {
    return steps.stream().mapToLong(RunStep::inputTokens).sum();
  }

  public long outputTokens() {
    return steps.stream().mapToLong(RunStep::outputTokens).sum();
  }
}
