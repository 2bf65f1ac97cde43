package dev.agentresilience.benchmark.quota;

import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;

/** Resilience4j's retry with exponential, randomised backoff, at the starter's default numbers. */
final class BackoffClient implements Client {

  static final Retry RETRY =
      Retry.of(
          "backoff",
          RetryConfig.custom()
              .maxAttempts(4)
              .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(200, 2, 0.3, 2_000))
              .build());

  @Override
  public void call(Cell cell, Request request) throws Exception {
    RETRY.executeCallable(request::send);
  }
}
