package dev.agentresilience.call;

import static java.util.Objects.requireNonNullElseGet;

import dev.agentresilience.ToolCall;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.run.Run;
import dev.agentresilience.spend.BilledTokens;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.store.Total;
import java.math.BigDecimal;
import java.time.Duration;

/** An attempt as the tool's own code sees it. */
public record CurrentToolCall(Attempt running) implements ToolCall {

  /** Anything less rounds to nothing. */
  private static final BigDecimal LEAST_COST = BigDecimal.valueOf(5, Total.DECIMALS + 1);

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
  public void recordCost(BigDecimal cost) {
    if (cost.signum() < 0 || cost.compareTo(SpendGuard.MOST) > 0) {
      throw new IllegalArgumentException("A cost must be from 0 to 1,000,000,000,000");
    }
    if (cost.compareTo(LEAST_COST) >= 0) {
      running.call.plan().costs().record(running, Total.rounded(cost));
    }
  }

  /** Settles the attempt of a model by what its provider will bill. */
  public static void recordBill(ToolCall attempt, BilledTokens used) {
    AttemptCost cost = ((CurrentToolCall) attempt).running.activity().cost;
    if (cost != null && cost.isOfModel) {
      cost.reservation.settle(used);
    }
  }

  /** Whether this thread runs an attempt of a tool with an effect. */
  public static boolean hasEffectHere() {
    CurrentContext.Binding binding = CurrentContext.get();
    return binding != null
        && binding.toolCall() instanceof CurrentToolCall call
        && call.running.hasEffect();
  }

  @Override
  public String toString() {
    return "attempt " + attempt() + " of operation " + operationId();
  }
}
