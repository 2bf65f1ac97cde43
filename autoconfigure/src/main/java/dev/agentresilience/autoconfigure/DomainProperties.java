package dev.agentresilience.autoconfigure;

import dev.agentresilience.domain.DomainSettings.Isolation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * A domain's keys, described for IDEs. Metadata cannot list keys below a map, so an IDE finds those
 * under {@code domains.<name>} by reading this type. See {@link AgentResilienceProperties}.
 *
 * @param preset Values for a kind of dependency, which the keys beside it override.
 * @param calls Domains that the tools of this one call, for the envelope.
 * @param innerLayers Attempts of each retry layer inside an attempt, such as an SDK, by a name of
 *     your choice. For the envelope.
 */
public record DomainProperties(
    @Nullable Preset preset,
    Retry retry,
    Timeout timeout,
    Breaker breaker,
    Bulkhead bulkhead,
    RateLimit rateLimit,
    Idempotency idempotency,
    Hedge hedge,
    @Nullable List<String> calls,
    @Nullable Map<String, String> innerLayers) {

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
   */
  public record Retry(
      @DefaultValue("4") int maxAttempts,
      @DefaultValue("200ms") Duration initialDelay,
      @DefaultValue("2s") Duration maxDelay,
      @DefaultValue("2") double multiplier,
      @DefaultValue("0.3") String jitter,
      @Nullable List<Class<? extends Throwable>> transientExceptions,
      @DefaultValue("false") boolean nested,
      Budget budget) {

    /**
     * The {@code retry.budget} keys.
     *
     * @param enabled Whether retries stop while too many of them fail.
     * @param size Starting and highest balance. A failed retry or a hedge takes 1, and none is sent
     *     at 0.
     * @param ratio What a success adds to the balance, as 0.1 or 10%.
     */
    public record Budget(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("20") int size,
        @DefaultValue("0.1") String ratio) {}
  }

  /**
   * The {@code timeout} keys.
   *
   * @param attempt Time for one attempt. For a stream, the time to its first element and between
   *     elements.
   * @param total Time for all attempts of a call and the waits between them.
   * @param isolation Where an attempt runs: on the calling thread, which is interrupted at the
   *     timeout, or on another, so that the call always returns on time.
   */
  public record Timeout(
      @DefaultValue("30s") Duration attempt,
      @DefaultValue("2m") Duration total,
      @DefaultValue("caller") Isolation isolation) {}

  /**
   * The {@code breaker} keys.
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
  public record Breaker(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("20") int window,
      @DefaultValue("10") int minimumCalls,
      @DefaultValue("90") String failureRate,
      @Nullable Integer consecutiveFailures,
      @Nullable Duration slowCall,
      @DefaultValue("10s") Duration openFor,
      @DefaultValue("false") boolean shared) {}

  /**
   * The {@code bulkhead} keys.
   *
   * @param maxConcurrent Most attempts at once in one process.
   * @param maxQueued Most attempts waiting for a turn, first come, first served.
   * @param maxWait Longest wait for a turn.
   */
  public record Bulkhead(
      @DefaultValue("100") int maxConcurrent,
      @DefaultValue("1000") int maxQueued,
      @DefaultValue("10s") Duration maxWait) {}

  /**
   * The {@code rate-limit} keys.
   *
   * @param requests Requests in a period, as one rate or several: 50/m, 5/10s.
   * @param inputTokens Input tokens in a period, as one rate or several: 40000/m, 1000000/d.
   * @param outputTokens Output tokens in a period, as one rate or several.
   * @param tokens Input and output tokens together in a period, as one rate or several.
   * @param outputReserve Output tokens to reserve where the request names no maximum.
   * @param maxWait Longest wait for quota; a longer one is refused at once. If unset,
   *     timeout.total.
   * @param maxCooldown Longest that one throttle pauses the domain. 0 turns pausing off.
   */
  public record RateLimit(
      @Nullable List<String> requests,
      @Nullable List<String> inputTokens,
      @Nullable List<String> outputTokens,
      @Nullable List<String> tokens,
      @DefaultValue("1024") long outputReserve,
      @Nullable Duration maxWait,
      @DefaultValue("5m") Duration maxCooldown) {}

  /**
   * The {@code idempotency} keys.
   *
   * @param retention How long the result of an effect is kept for replay.
   * @param lease How long after its last sign of life the owner of an effect counts as gone.
   * @param settle How long after an attempt a reconcile must begin for its "not applied" to be
   *     believed.
   * @param remoteWindow How long the other side remembers the key of a KEYED effect.
   * @param maxResultSize Largest result that is stored for replay.
   * @param header HTTP header that carries the key of a KEYED attempt, such as Idempotency-Key. If
   *     unset, none is sent.
   */
  public record Idempotency(
      @DefaultValue("7d") Duration retention,
      @DefaultValue("30s") Duration lease,
      @DefaultValue("30s") Duration settle,
      @DefaultValue("24h") Duration remoteWindow,
      @DefaultValue("256KB") DataSize maxResultSize,
      @Nullable String header) {}

  /**
   * The {@code hedge} keys.
   *
   * @param delay How long an attempt runs before a copy is sent, as a duration or off. Only for
   *     Effect.NONE.
   * @param maxCopies Most copies of an attempt, the first included.
   */
  public record Hedge(@DefaultValue("off") String delay, @DefaultValue("2") int maxCopies) {}
}
