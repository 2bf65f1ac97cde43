package dev.agentresilience.quota;

import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Workers that call a limited server without pause, as the call engine would, in simulated time.
 */
final class Simulation {

  static final int WORKERS = 32;

  /** What a 429 says of when to come back. */
  enum Advice {
    EXACT,
    WHOLE_SECONDS,
    NONE
  }

  record Result(double throttledPercent, double usedPercent, double smallestSharePercent) {}

  private final ManualTime time;
  private final List<Quota> processes;
  private final Advice advice;
  private final Random random;
  private final long[] accepted;
  private final long phase;
  private ServerLimit server;
  private long perSecond;
  private long sent;
  private long throttled;

  /** Real usage as a multiple of the estimate; 0 counts requests. */
  double leastUsage;

  double mostUsage;

  /** Whether the server says in its headers what is left. */
  boolean sendsHeaders;

  Simulation(ManualTime time, List<Quota> processes, Advice advice, long seed) {
    this.time = time;
    this.processes = processes;
    this.advice = advice;
    this.random = new Random(seed);
    this.accepted = new long[processes.size()];
    this.phase = random.nextInt(1_000_000_000);
    for (int worker = 0; worker < WORKERS; worker++) {
      int process = worker % processes.size();
      time.schedule(transit(), () -> call(process, 0));
    }
  }

  Result run(ServerLimit.Kind kind, long limit, int seconds) {
    server = kind.of(limit);
    perSecond = limit;
    sent = 0;
    throttled = 0;
    Arrays.fill(accepted, 0);
    time.advance(Duration.ofSeconds(seconds));
    long total = Arrays.stream(accepted).sum();
    return new Result(
        100.0 * throttled / sent,
        100.0 * total / (perSecond * seconds),
        100.0 * Arrays.stream(accepted).min().orElseThrow() / total);
  }

  private void call(int process, int retries) {
    long estimate = 500L + random.nextInt(1_001);
    processes
        .get(process)
        .acquire(estimate, -1, Long.MAX_VALUE)
        .thenAccept(
            grant -> time.schedule(transit(), () -> arrive(process, retries, grant, estimate)));
  }

  private void arrive(int process, int retries, Quota.Grant grant, long estimate) {
    double usage = leastUsage + random.nextDouble() * (mostUsage - leastUsage);
    long cost = Math.max(1, Math.round(estimate * usage));
    long wait = server.take(time.nanos() + phase, cost);
    sent++;
    Map<String, String> headers = sendsHeaders ? server.headers() : Map.of();
    if (wait == 0) {
      accepted[process] += cost;
      time.schedule(
          transit() + 20_000_000,
          () -> {
            processes.get(process).observe(headers::get);
            grant.adjust(cost, 0);
            call(process, 0);
          });
    } else {
      throttled++;
      time.schedule(
          transit(),
          () -> {
            processes.get(process).observe(headers::get);
            backOff(process, retries, grant, wait);
          });
    }
  }

  private void backOff(int process, int retries, Quota.Grant grant, long wait) {
    Duration named =
        switch (advice) {
          case EXACT -> Duration.ofNanos(wait);
          case WHOLE_SECONDS -> Duration.ofSeconds(1);
          case NONE -> null;
        };
    grant.releaseTokens();
    processes.get(process).reportServerWait(named, true);
    long backoff = (long) ((200_000_000L << retries) * (1 + 0.3 * random.nextDouble()));
    time.schedule(
        named == null ? backoff : named.toNanos(), () -> call(process, (retries + 1) % 4));
  }

  private long transit() {
    return (long) (1e6 * (1 - 2 * Math.log(1 - random.nextDouble())));
  }
}
