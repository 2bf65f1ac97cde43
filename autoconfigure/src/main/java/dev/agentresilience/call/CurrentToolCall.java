package dev.agentresilience.call;

import static java.util.Objects.requireNonNullElseGet;

import dev.agentresilience.ToolCall;
import dev.agentresilience.run.Run;
import java.time.Duration;

/** An attempt as the tool's own code sees it. */
public record CurrentToolCall(Attempt running) implements ToolCall {
  @Override
  public String operationId() {
    return running.call.operationId();
  }

  @Override
  public int attempt() {
    return running.number();
  }

  @Override
  public Duration remaining() {
    return Duration.ofNanos(Math.max(0, running.deadline() - running.call.now()));
  }

  @Override
  public String idempotencyKey() {
    return requireNonNullElseGet(running.call.effect().idempotencyKey(), this::operationId);
  }

  @Override
  public void recordUsage(long inputTokens, long outputTokens) {
    if (inputTokens < 0 || outputTokens < 0) {
      throw new IllegalArgumentException("A count of tokens cannot be negative");
    }
    running.activity().addUsage(inputTokens, outputTokens);
    Run run = running.run();
    if (run != null) {
      run.spendTokens(Run.saturatedSum(inputTokens, outputTokens));
    }
  }

  @Override
  public String toString() {
    return "attempt " + attempt() + " of operation " + operationId();
  }
}
