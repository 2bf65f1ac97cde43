package dev.agentresilience;

import dev.agentresilience.context.CurrentContext;
import java.math.BigDecimal;
import java.time.Duration;

/** The attempt in progress. */
public interface ToolCall {

  /**
   * The attempt that this thread is running.
   *
   * @throws IllegalStateException outside one
   */
  static ToolCall current() {
    CurrentContext.Binding binding = CurrentContext.get();
    if (binding != null && binding.toolCall() instanceof ToolCall call) {
      return call;
    }
    throw new IllegalStateException(
        "No attempt is in progress on this thread. Call the tool through its Spring bean, and read ToolCall.current() before handing work to another thread.");
  }

  /** The same for every attempt of a call. */
  String operationId();

  /** The attempt's number, from 1. */
  int attempt();

  /** The time until this attempt must end; never negative. */
  Duration remaining();

  /**
   * A key that is fit for an HTTP header. For an effect it is the same across attempts and
   * processes, until that is undone; without one it is the operation's id.
   */
  String idempotencyKey();

  /** Reports tokens that this attempt really used. Several reports add up. */
  void recordUsage(long inputTokens, long outputTokens);

  /**
   * Reports money that this attempt has spent, in the currency of {@code prices}. Several reports
   * add up, and each counts at once, however the attempt ends.
   *
   * @param cost from 0 to 10^12; it is rounded to 12 decimals
   */
  void recordCost(BigDecimal cost);
}
