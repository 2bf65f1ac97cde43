package dev.agentresilience.benchmark;

import dev.agentresilience.benchmark.quota.Bucket4jClient;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.quota.Settings;
import dev.agentresilience.store.RedisConnector;
import dev.agentresilience.store.RedisScripts.Script;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import io.github.bucket4j.distributed.BucketProxy;
import io.lettuce.core.RedisClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.redisson.Redisson;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Decisions a second on one Redis, under a limit so high that each is an admission. */
public final class LimiterBenchmark {

  private static final long PER_SECOND = 10_000_000;
  private static final int ROUNDS = 3;
  private static final Duration ROUND = Duration.ofSeconds(2);
  private static final int[] THREADS = {1, 16};

  private LimiterBenchmark() {}

  public static void main(String[] args) throws Exception {
    run();
  }

  /** Prints the table, in about 80 seconds. The empty script is the floor under our own. */
  public static void run() throws Exception {
    LoggingSystem.get(LimiterBenchmark.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    StoreSettings store =
        new StoreSettings(
            null,
            "bench",
            Duration.ofSeconds(5),
            new JdbcSettings(null, null, null, SchemaCreation.NEVER));
    try (RedisServer redis = RedisServer.start();
        SystemTimekeeper time = new SystemTimekeeper();
        RedisConnector connector = new RedisConnector(redis.connectionFactory(), store, time);
        Quotas quotas = new Quotas(time, Math::random, new SimpleMeterRegistry(), connector);
        RedisClient lettuce = RedisClient.create(address(redis))) {
      connector.warmUp();
      Quota quota = quotas.create("bench", Settings.requests(PER_SECOND + "/s").build());
      BucketProxy bucket =
          Bucket4jClient.bucket(Bucket4jClient.manager(lettuce), "bucket4j", PER_SECOND);
      Config config = new Config();
      config.useSingleServer().setAddress(address(redis));
      RedissonClient redisson = Redisson.create(config);
      try {
        RRateLimiter limiter = redisson.getRateLimiter("redisson");
        limiter.trySetRate(RateType.OVERALL, PER_SECOND, Duration.ofSeconds(1));
        Map<String, BooleanSupplier> contenders = new LinkedHashMap<>();
        // A decision of the local fallback would not count as one on Redis.
        contenders.put(
            "Agent Resilience", () -> quota.acquire(0, 0).join() != null && !quotas.sharingLost());
        contenders.put("Redisson", limiter::tryAcquire);
        contenders.put("Bucket4j, batching", () -> bucket.tryConsume(1));
        Script empty = Script.of("return {1}");
        contenders.put(
            "empty script",
            () -> !connector.run(empty, List.of("empty"), List.of()).join().isEmpty());
        compare(contenders);
      } finally {
        redisson.shutdown();
      }
    }
  }

  private static String address(RedisServer redis) {
    return "redis://" + RedisServer.HOST + ":" + redis.port();
  }

  /** Contenders take turns, so that a slow spell of the machine hits them alike. */
  private static void compare(Map<String, BooleanSupplier> contenders) throws Exception {
    Map<String, double[][]> rates = new LinkedHashMap<>();
    for (Map.Entry<String, BooleanSupplier> contender : contenders.entrySet()) {
      rates.put(contender.getKey(), new double[THREADS.length][ROUNDS]);
      for (int threads : THREADS) {
        measure(contender.getValue(), threads, ROUND.multipliedBy(2));
      }
    }
    for (int round = 0; round < ROUNDS; round++) {
      for (int column = 0; column < THREADS.length; column++) {
        for (String name : contenders.keySet()) {
          rates.get(name)[column][round] = measure(contenders.get(name), THREADS[column], ROUND);
        }
      }
    }
    System.out.printf("%nLimiter decisions a second, median of %d rounds%n%n", ROUNDS);
    System.out.printf(
        "| %-18s | %10s | %10s |%n|---|---|---|%n", "limiter", "1 thread", "16 threads");
    rates.forEach(
        (name, rows) ->
            System.out.printf(
                Locale.ROOT,
                "| %-18s | %,10.0f | %,10.0f |%n",
                name,
                median(rows[0]),
                median(rows[1])));
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }

  private static double measure(BooleanSupplier decide, int threads, Duration length)
      throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      long start = System.nanoTime();
      Callable<Long> loop =
          () -> {
            long decisions = 0;
            for (; System.nanoTime() - start < length.toNanos(); decisions++) {
              if (!decide.getAsBoolean()) {
                throw new IllegalStateException("A call was not admitted by Redis");
              }
            }
            return decisions;
          };
      long total = 0;
      for (Future<Long> thread : pool.invokeAll(Collections.nCopies(threads, loop))) {
        total += thread.get();
      }
      return total * 1e9 / (System.nanoTime() - start);
    } finally {
      pool.shutdown();
    }
  }
}
