package dev.agentresilience.domain;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.NotAbove;
import dev.agentresilience.settings.annotation.Range;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** A domain's keys for retries, timeouts, the breaker, the bulkhead and hedging. */
public record DomainSettings(
    RetrySettings retry,
    TimeoutSettings timeout,
    BreakerSettings breaker,
    BulkheadSettings bulkhead,
    HedgeSettings hedge) {

  /**
   * The {@code retry} keys.
   *
   * @param maxAttempts Most attempts of one call, the first included.
   * @param initialDelay Wait before the first retry.
   * @param maxDelay Cap on the wait between attempts, before jitter. A wait that the server names
   *     is not capped.
   * @param multiplier Factor by which each wait grows.
   * @param jitter Largest share added to a wait at random, as 0.3 or 30%.
   * @param transientExceptions More exception classes to retry.
   * @param nested Whether to retry even what an inner domain has given up on.
   * @param clientSendsOnce Whether the tools' client neither retries nor follows a redirect, so
   *     that its refusal proves that an effect did not happen.
   */
  public record RetrySettings(
      @DefaultValue("4") @Range(min = "1", max = "1000000") int maxAttempts,
      @DefaultValue("200ms") @Range(min = "0", max = "365d") @NotAbove("max-delay")
          Duration initialDelay,
      @DefaultValue("2s") @Range(min = "0", max = "365d") Duration maxDelay,
      @DefaultValue("2") @Range(min = "1", max = "100") double multiplier,
      @DefaultValue("0.3") @Format(Format.Kind.FRACTION) double jitter,
      @DefaultValue List<Class<? extends Throwable>> transientExceptions,
      @DefaultValue("false") boolean nested,
      @DefaultValue("false") boolean clientSendsOnce,
      @DefaultValue @NestedConfigurationProperty BudgetSettings budget) {}

  /**
   * The {@code retry.budget} keys.
   *
   * @param enabled Whether retries stop while too many of them fail.
   * @param size Starting and highest balance. A failed retry or a hedge takes 1, and none is sent
   *     at 0.
   * @param ratio What a success adds to the balance, as 0.1 or 10%.
   */
  public record BudgetSettings(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("20") @Range(min = "0", max = "1000000") int size,
      @DefaultValue("0.1") @Format(Format.Kind.FRACTION) double ratio) {}

  /**
   * The {@code timeout} keys.
   *
   * @param attempt Time for one attempt. For a stream, the time to its first element and between
   *     elements.
   * @param total Time for all attempts of a call and the waits between them.
   * @param isolation Where an attempt runs: on the calling thread, which is interrupted at the
   *     timeout, or on another, so that the call always returns on time.
   */
  public record TimeoutSettings(
      @DefaultValue("30s") @Range(min = "1ms", max = "365d") @NotAbove(value = "total", cap = true)
          Duration attempt,
      @DefaultValue("2m") @Range(min = "1ms", max = "365d") Duration total,
      @DefaultValue("caller") Isolation isolation) {}

  /** Which thread runs an attempt. */
  public enum Isolation {
    CALLER,
    THREAD
  }

  /**
   * The {@code breaker} keys. The counts are small because each attempt in the window has a slot.
   *
   * @param enabled Whether the circuit breaker can open.
   * @param window Number of latest attempts over which the failure rate is taken.
   * @param minimumCalls Attempts needed before the failure rate counts.
   * @param failureRate Percentage of failures that opens the breaker, as 90 or 90%.
   * @param consecutiveFailures Failures in a row that open the breaker, in place of the rate.
   * @param slowCall An attempt slower than this counts against the breaker.
   * @param openFor How long an open breaker rejects calls before it lets one probe through.
   * @param shared Whether an open breaker also stops the other processes.
   */
  public record BreakerSettings(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("20") @Range(min = "1", max = "100000") int window,
      @DefaultValue("10") @Range(min = "1", max = "100000") @NotAbove("window") int minimumCalls,
      @DefaultValue("90") @Format(Format.Kind.PERCENTAGE) double failureRate,
      @Range(min = "1", max = "100000") @Nullable Integer consecutiveFailures,
      @Range(min = "1ms", max = "365d") @Nullable Duration slowCall,
      @DefaultValue("10s") @Range(min = "1ms", max = "365d") Duration openFor,
      @DefaultValue("false") boolean shared) {}

  /**
   * The {@code hedge} keys.
   *
   * @param delay How long an attempt runs before a copy is sent. If unset or off, none is. Only for
   *     Effect.NONE.
   * @param maxCopies Most copies of an attempt, the first included.
   */
  public record HedgeSettings(
      @Range(min = "0", max = "365d") @Nullable Duration delay,
      @DefaultValue("2") @Range(min = "1", max = "100") int maxCopies) {}

  /**
   * The {@code bulkhead} keys. The sum of the two counts fits an int.
   *
   * @param maxConcurrent Most attempts at once in one process.
   * @param maxQueued Most attempts waiting for a turn, over all tenants.
   * @param maxWait Longest wait for a turn.
   */
  public record BulkheadSettings(
      @DefaultValue("100") @Range(min = "1", max = "1000000000") int maxConcurrent,
      @DefaultValue("1000") @Range(min = "0", max = "1000000000") int maxQueued,
      @DefaultValue("10s") @Range(min = "0", max = "365d") Duration maxWait) {}
}
