package dev.agentresilience.quota;

import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.turn.Party;
import java.time.Duration;
import java.util.Map;
import java.util.Random;

/**
 * Workers that call a limited server without pause, as the call engine would, in simulated time.
 */
final class Simulation {

  private static final int WORKERS = 32;

  /** What a 429 says of when to come back. */
  enum Advice {
    EXACT,
    WHOLE_SECONDS,
    NONE
  }

  record Result(double throttledPercent, double usedPercent) {}

  private final ManualTime time;
  private final Quota quota;
  private final Advice advice;
  private final Random random = new Random(42);
  private final long phase;
  private ServerLimit server;
  private long accepted;
  private long sent;
  private long throttled;

  /** Real usage as a multiple of the estimate; 0 counts requests. */
  double leastUsage;

  double mostUsage;

  /** Whether the server says in its headers what is left. */
  boolean sendsHeaders;

  Simulation(ManualTime time, Quota quota, Advice advice) {
    this.time = time;
    this.quota = quota;
    this.advice = advice;
    this.phase = random.nextInt(1_000_000_000);
    for (int worker = 0; worker < WORKERS; worker++) {
      time.schedule(transit(), () -> call(0));
    }
  }

  Result run(ServerLimit.Kind kind, long limit, int seconds) {
    server = kind.of(limit);
    sent = 0;
    throttled = 0;
    accepted = 0;
    time.advance(Duration.ofSeconds(seconds));
    return new Result(100.0 * throttled / sent, 100.0 * accepted / (limit * seconds));
  }

  private void call(int retries) {
    long estimate = 500L + random.nextInt(1_001);
    quota
        .acquire(Party.DEFAULT, estimate, -1, Long.MAX_VALUE)
        .thenAccept(grant -> time.schedule(transit(), () -> arrive(retries, grant, estimate)));
  }

  private void arrive(int retries, Quota.Grant grant, long estimate) {
    double usage = leastUsage + random.nextDouble() * (mostUsage - leastUsage);
    long cost = Math.max(1, Math.round(estimate * usage));
    long wait = server.take(time.nanos() + phase, cost);
    sent++;
    Map<String, String> headers = sendsHeaders ? server.headers() : Map.of();
    if (wait == 0) {
      accepted += cost;
      time.schedule(
          transit() + 20_000_000,
          () -> {
            quota.observe(headers::get);
            grant.adjust(cost, 0);
            call(0);
          });
    } else {
      throttled++;
      time.schedule(
          transit(),
          () -> {
            quota.observe(headers::get);
            backOff(retries, grant, wait);
          });
    }
  }

  private void backOff(int retries, Quota.Grant grant, long wait) {
    Duration named =
        switch (advice) {
          case EXACT -> Duration.ofNanos(wait);
          case WHOLE_SECONDS -> Duration.ofSeconds(1);
          case NONE -> null;
        };
    grant.releaseTokens();
    quota.reportServerWait(named, true);
    long backoff = (long) ((200_000_000L << retries) * (1 + 0.3 * random.nextDouble()));
    time.schedule(named == null ? backoff : named.toNanos(), () -> call((retries + 1) % 4));
  }

  private long transit() {
    return (long) (1e6 * (1 - 2 * Math.log(1 - random.nextDouble())));
  }
}
