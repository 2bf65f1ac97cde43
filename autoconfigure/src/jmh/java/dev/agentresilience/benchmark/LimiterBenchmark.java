package dev.agentresilience.benchmark;

import dev.agentresilience.benchmark.Throughput.Contender;
import dev.agentresilience.benchmark.quota.Bucket4jClient;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.quota.Settings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.redis.RedisConnector;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.turn.Party;
import io.github.bucket4j.distributed.BucketProxy;
import io.lettuce.core.RedisClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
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
  private static final int CLIENTS = 4;

  private final RedisServer redis;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  private LimiterBenchmark(RedisServer redis) {
    this.redis = redis;
  }

  /** Takes about 5 minutes. */
  public static void main(String[] args) throws Exception {
    LoggingSystem.get(LimiterBenchmark.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (RedisServer redis = RedisServer.start()) {
      LimiterBenchmark benchmark = new LimiterBenchmark(redis);
      try {
        benchmark.compare(1, 1);
        benchmark.compare(1, 16);
        benchmark.compare(CLIENTS, 16);
      } finally {
        for (AutoCloseable client : benchmark.opened) {
          client.close();
        }
      }
    }
  }

  private void compare(int clients, int threads) throws Exception {
    Throughput.compare(
        "Decisions a second: %d clients, %d threads in all".formatted(clients, threads),
        List.of(
            contender("Agent Resilience", this::ours, clients, threads),
            contender("Redisson", this::redisson, clients, threads),
            contender("Bucket4j, batching", this::bucket4j, clients, threads)));
  }

  private static Contender contender(
      String name, Supplier<BooleanSupplier> connect, int clients, int threads) {
    List<BooleanSupplier> connected = Stream.generate(connect).limit(clients).toList();
    return new Contender(name, threads, thread -> connected.get(thread % clients).getAsBoolean());
  }

  private BooleanSupplier ours() {
    StoreSettings store = TestStores.settings("bench", SchemaCreation.NEVER, Duration.ofSeconds(5));
    SystemTimekeeper time = new SystemTimekeeper();
    RedisConnector connector = new RedisConnector(redis.connectionFactory(), store, time);
    Quotas quotas = new Quotas(time, Math::random, new SimpleMeterRegistry(), connector);
    opened.addAll(List.of(quotas, connector, time));
    connector.warmUp();
    Quota quota = quotas.create("bench", Settings.requests(PER_SECOND + "/s").build());
    // A decision of the local fallback would not count as one on Redis.
    return () -> quota.acquire(Party.DEFAULT, 0, -1, 0).join() != null && !quotas.sharingLost();
  }

  private BooleanSupplier redisson() {
    Config config = new Config();
    config.useSingleServer().setAddress(address());
    RedissonClient redisson = Redisson.create(config);
    opened.add(redisson::shutdown);
    RRateLimiter limiter = redisson.getRateLimiter("redisson");
    limiter.trySetRate(RateType.OVERALL, PER_SECOND, Duration.ofSeconds(1));
    return limiter::tryAcquire;
  }

  private BooleanSupplier bucket4j() {
    RedisClient lettuce = RedisClient.create(address());
    opened.add(lettuce);
    BucketProxy bucket =
        Bucket4jClient.bucket(Bucket4jClient.manager(lettuce), "bucket4j", PER_SECOND);
    return () -> bucket.tryConsume(1);
  }

  private String address() {
    return "redis://" + RedisServer.HOST + ":" + redis.port();
  }
}
