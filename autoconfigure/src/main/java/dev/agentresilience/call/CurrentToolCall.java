package dev.agentresilience.call;

import dev.agentresilience.ToolCall;
import dev.agentresilience.run.Run;
import java.time.Duration;

/** An attempt as the tool's own code sees it. */
record CurrentToolCall(Attempt running) implements ToolCall {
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
    return Duration.ofNanos(Math.max(0, running.deadline - running.engine().time.nanos()));
  }

  @Override
  public String idempotencyKey() {
    return running.call.operation.effect == null
        ? operationId()
        : running.call.effect().idempotencyKey();
  }

  @Override
  public void recordUsage(long inputTokens, long outputTokens) {
    if (inputTokens < 0 || outputTokens < 0) {
      throw new IllegalArgumentException("A count of tokens cannot be negative");
    }
    running.notes().addUsage(inputTokens, outputTokens);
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
