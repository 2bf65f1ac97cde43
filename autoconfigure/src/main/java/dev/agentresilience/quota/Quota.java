package dev.agentresilience.quota;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.turn.Party;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rate limits and the cooldown of one domain. No method blocks. */
public interface Quota {

  /**
   * Whether an attempt may start without {@link #acquire}: the domain has no limit, no learnt pace
   * and no cooldown, and was not throttled in the last minute. It is on every call's path, so it
   * takes no lock and allocates nothing.
   */
  boolean isOpen();

  /**
   * Queues for one request and its tokens. The future may complete on an I/O or timer thread, and
   * cancelling it leaves the queue. It fails with {@link CallRejectedException}, at once where the
   * wait is known to be too long.
   *
   * @param outputTokens the request's maximum; negative for {@code rate-limit.output-reserve}
   * @param maxWaitNanos the caller's own limit; {@code rate-limit.max-wait} applies too
   */
  CompletableFuture<Grant> acquire(
      Party party, long inputTokens, long outputTokens, long maxWaitNanos);

  /**
   * Reports that the server throttled an attempt, or named a wait with another failure.
   *
   * @param serverWait pauses the domain, on Redis in every process; null where the server named
   *     none
   * @param throttle whether the failure was a rate limit, which also lowers the pace
   */
  void reportServerWait(@Nullable Duration serverWait, boolean throttle);

  /**
   * Reads the rate-limit headers of one response, whatever its status. Malformed ones are ignored.
   *
   * @param responseHeader looks a header up by name, in any case, and gives null for an absent one
   */
  void observe(Function<String, @Nullable String> responseHeader);

  /** The state as last seen. It never waits for Redis. */
  QuotaStatus status();

  /** Permission to start one attempt. At most one of its methods is called, once. */
  interface Grant {

    /** Replaces the reserved tokens with those really used. */
    void adjust(long inputTokens, long outputTokens);

    /** Returns the reserved tokens of an attempt that was sent but not applied. */
    void releaseTokens();

    /** Returns everything, because the attempt never started. */
    void refund();
  }
}
