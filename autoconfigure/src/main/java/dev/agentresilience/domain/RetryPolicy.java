package dev.agentresilience.domain;

import dev.agentresilience.time.Backoff;
import dev.agentresilience.time.Timekeeper;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** Resilience4j's retry, asked only for its count and its delay, so that it never sleeps. */
public final class RetryPolicy {
  private final Backoff backoff;
  private final DoubleSupplier random;
  private final Retry retry;

  /** A context that never sees a failure has no state, so all such calls share one. */
  private final Retry.AsyncContext<Object> firstAttempts;

  RetryPolicy(
      String name,
      DomainSettings.RetrySettings settings,
      DoubleSupplier random,
      RetryRegistry registry) {
    backoff =
        new Backoff(
            settings.initialDelay(), settings.maxDelay(), settings.multiplier(), settings.jitter());
    this.random = random;
    retry =
        registry.retry(
            name,
            RetryConfig.custom()
                .maxAttempts(settings.maxAttempts())
                .retryOnException(failure -> ((Failed) failure).retryable)
                .intervalBiFunction(
                    (attempt, failure) ->
                        delayMillis(attempt, ((Failed) failure.getLeft()).serverWait))
                .build());
    firstAttempts = retry.asyncContext();
  }

  /** The wait after that many failures, for what is retried outside a {@link Series}. */
  public long delayNanos(int failures, @Nullable Duration serverWait) {
    return TimeUnit.MILLISECONDS.toNanos(delayMillis(failures, serverWait));
  }

  private long delayMillis(int failedAttempts, @Nullable Duration serverWait) {
    // Servers send a wait of 0 with real throttles, so that one leaves the backoff in place.
    Duration wait =
        serverWait == null || serverWait.isZero()
            ? backoff.after(failedAttempts, random.getAsDouble())
            : serverWait;
    return (Timekeeper.nanosOf(wait) + 999_999) / 1_000_000;
  }

  public void succeededAtOnce() {
    firstAttempts.onComplete();
  }

  public Series newSeries() {
    return new Series(retry.asyncContext());
  }

  /** The attempts of one call. */
  public static final class Series {
    private final Retry.AsyncContext<Object> context;
    private boolean counted;

    private Series(Retry.AsyncContext<Object> context) {
      this.context = context;
    }

    /** The nanoseconds to wait before the next attempt, or a negative number if none is left. */
    public long delayAfterFailure(@Nullable Duration serverWait) {
      long millis = context.onError(new Failed(true, serverWait));
      counted = millis < 0;
      return TimeUnit.MILLISECONDS.toNanos(millis);
    }

    public void succeeded() {
      context.onComplete();
    }

    /** Resilience4j counts a call as failed only where it ends the call itself. */
    public void gaveUp() {
      if (!counted) {
        counted = true;
        context.onError(new Failed(false, null));
      }
    }
  }

  /** Carries a classified failure through Resilience4j, which takes only exceptions. */
  private static final class Failed extends Exception {
    private static final long serialVersionUID = 1L;
    private final boolean retryable;
    private final @Nullable Duration serverWait;

    Failed(boolean retryable, @Nullable Duration serverWait) {
      super(null, null, false, false);
      this.retryable = retryable;
      this.serverWait = serverWait;
    }
  }
}
