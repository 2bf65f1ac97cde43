package dev.agentresilience.domain;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A domain's keys for retries, timeouts, the breaker and the bulkhead, with every default filled
 * in.
 */
public record DomainSettings(
    RetrySettings retry,
    TimeoutSettings timeout,
    BreakerSettings breaker,
    BulkheadSettings bulkhead,
    HedgeSettings hedge) {

  /** The {@code retry} keys. */
  public record RetrySettings(
      int maxAttempts,
      Duration initialDelay,
      Duration maxDelay,
      double multiplier,
      double jitter,
      List<Class<? extends Throwable>> transientExceptions,
      boolean nested,
      BudgetSettings budget) {}

  /** The {@code retry.budget} keys. */
  public record BudgetSettings(boolean enabled, int size, double ratio) {}

  /** The {@code timeout} keys. */
  public record TimeoutSettings(Duration attempt, Duration total, Isolation isolation) {}

  /** Which thread runs an attempt. */
  public enum Isolation {
    CALLER,
    THREAD
  }

  /** The {@code breaker} keys. The failure rate is a percentage. */
  public record BreakerSettings(
      boolean enabled,
      int window,
      int minimumCalls,
      double failureRate,
      @Nullable Integer consecutiveFailures,
      @Nullable Duration slowCall,
      Duration openFor,
      boolean shared) {}

  /** The {@code hedge} keys. A null delay turns hedging off; the copies include the first. */
  public record HedgeSettings(@Nullable Duration delay, int maxCopies) {}

  /** The {@code bulkhead} keys. */
  public record BulkheadSettings(int maxConcurrent, int maxQueued, Duration maxWait) {}
}
