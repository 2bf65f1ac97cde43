package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.quota.Quota.Grant;
import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.Jedis;

/** Seeded random histories of calls, waits, cancellations, refunds and throttles. */
class NoSpanExceedsItsLimitTest {

  private static RedisServer server;
  private static Jedis jedis;

  @AfterAll
  static void stopRedis() {
    if (server != null) {
      jedis.close();
      server.close();
    }
  }

  private static ClockedRedis redis(ManualTime time) {
    if (server == null) {
      server = RedisServer.start();
      jedis = new Jedis(RedisServer.HOST, server.port(), 30_000);
    }
    return new ClockedRedis(jedis, time);
  }

  static LongStream manySeeds() {
    return LongStream.range(0, 100);
  }

  static LongStream fewSeeds() {
    return LongStream.range(0, 20);
  }

  @ParameterizedTest
  @MethodSource("manySeeds")
  void locally(long seed) {
    new History(seed, new ManualTime(), null, 1).play().assertWithinLimits();
  }

  @ParameterizedTest
  @MethodSource("fewSeeds")
  void overThreeProcessesOnRedis(long seed) {
    ManualTime time = new ManualTime();
    ClockedRedis redis = redis(time);
    redis.deliversTwice = seed % 2 == 0;
    new History(seed, time, redis, 3).play().assertWithinLimits();
    assertThat(redis.errors).isEmpty();
  }

  /** The rules are written twice, in Java and in Lua, and must not drift apart. */
  @ParameterizedTest
  @MethodSource("fewSeeds")
  void bothLimitersDecideAlike(long seed) {
    ManualTime time = new ManualTime();
    ClockedRedis redis = redis(time);
    // Both then cut their logs into slots at the same moments.
    redis.clockError = Duration.between(ManualTime.START, Instant.EPOCH).plusDays(1);
    History local = new History(seed, new ManualTime(), null, 1);
    History shared = new History(seed, time, redis, 1);
    local.throttles = false;
    shared.throttles = false;
    assertThat(shared.play().admissions).isEqualTo(local.play().admissions);
    assertThat(redis.errors).isEmpty();
  }

  private record Admission(long nanos, long requests, long tokens) {}

  private static final class History {

    final List<Admission> admissions = new ArrayList<>();
    final List<CompletableFuture<Grant>> calls = new ArrayList<>();
    final List<Runnable> endings = new ArrayList<>();
    final List<Quota> processes = new ArrayList<>();
    final Random random;
    final ManualTime time;
    final QuotaSettings settings;
    boolean throttles = true;

    History(long seed, ManualTime time, ClockedRedis redis, int processCount) {
      this.random = new Random(seed * 7_919);
      this.time = time;
      settings =
          Settings.tokens(100 + random.nextInt(400) + "/400ms", 900 + random.nextInt(3_000) + "/5s")
              .andRequests(1 + random.nextInt(12) + "/100ms", 5 + random.nextInt(30) + "/2s")
              .maxWait(Duration.ofSeconds(6))
              .build();
      for (int i = 0; i < processCount; i++) {
        processes.add(
            new Quotas(time, () -> 0.5, new SimpleMeterRegistry(), redis).create("any", settings));
      }
    }

    History play() {
      for (int step = 0; step < 400; step++) {
        Quota quota = processes.get(random.nextInt(processes.size()));
        int action = random.nextInt(100);
        if (action < 50) {
          call(quota);
        } else if (action < 80) {
          time.advance(
              Duration.ofNanos(1_000L * random.nextInt(random.nextBoolean() ? 300 : 300_000)));
        } else if (action < 94 && !endings.isEmpty()) {
          endings.remove(random.nextInt(endings.size())).run();
        } else if (action < 99 && !calls.isEmpty()) {
          calls.get(calls.size() - 1 - random.nextInt(Math.min(5, calls.size()))).cancel(false);
        } else if (throttles) {
          quota.reportServerWait(Duration.ofMillis(random.nextInt(300)), true);
        }
      }
      time.advance(Duration.ofSeconds(6));
      assertThat(calls).as("no call waits beyond max-wait").allMatch(CompletableFuture::isDone);
      assertThat(admissions).hasSizeGreaterThan(15);
      return this;
    }

    private void call(Quota quota) {
      long tokens = random.nextInt(101);
      boolean refund = random.nextInt(4) == 0;
      long used = random.nextInt((int) tokens + 1);
      CompletableFuture<Grant> call =
          quota.acquire(
              Party.DEFAULT,
              tokens,
              -1,
              random.nextBoolean() ? 0 : 1_000_000L * random.nextInt(9_000));
      calls.add(call);
      call.thenAccept(
          grant -> {
            int index = admissions.size();
            long at = time.nanos();
            admissions.add(new Admission(at, 1, tokens));
            endings.add(
                () -> {
                  admissions.set(index, new Admission(at, refund ? 0 : 1, refund ? 0 : used));
                  if (refund) {
                    grant.refund();
                  } else {
                    grant.adjust(used, 0);
                  }
                });
          });
    }

    void assertWithinLimits() {
      for (Limit limit : Limits.of(settings)) {
        for (Admission first : admissions) {
          long inSpan =
              admissions.stream()
                  .filter(
                      other ->
                          other.nanos() >= first.nanos()
                              && other.nanos() < first.nanos() + limit.period() * 1_000)
                  .mapToLong(
                      other ->
                          limit.dimension() == Dimension.REQUESTS
                              ? other.requests()
                              : other.tokens())
                  .sum();
          assertThat(inSpan).as(limit::describe).isLessThanOrEqualTo(limit.amount());
        }
      }
    }
  }
}
