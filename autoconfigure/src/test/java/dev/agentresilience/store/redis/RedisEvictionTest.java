package dev.agentresilience.store.redis;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.actuate.ResilienceHealthIndicator;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisCluster;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.Tools;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Applications whose Redis is also a cache. */
class RedisEvictionTest {
  private final ManualTime time = new ManualTime();

  static class Bank {
    private final AtomicInteger payments = new AtomicInteger();

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public int pay(int order) {
      return payments.incrementAndGet();
    }

    int payments() {
      return payments.get();
    }
  }

  static class Jobs {
    @AgentTask
    public void work() {}
  }

  private static RedisServer cache(String policy) {
    return RedisServer.start("--maxmemory", "4mb", "--maxmemory-policy", policy);
  }

  private App on(RedisConnectionFactory redis, Class<?> bean) {
    return App.of(bean)
        .bean(RedisConnectionFactory.class, redis)
        .time(time)
        .settings("store.key-prefix=shop", "store.timeout=1h", "shutdown.grace=0");
  }

  private static int payAll(App app) {
    IntStream.range(0, 100).forEach(app.get(Bank.class)::pay);
    return app.get(Bank.class).payments();
  }

  private void eventually(Callable<Boolean> condition) {
    await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              time.advance(Duration.ofSeconds(1));
              return condition.call();
            });
  }

  private static List<String> recordsOn(RedisServer server) {
    return server.command("KEYS", "shop:records:*").lines().toList();
  }

  /** As the first release left them. */
  private static void giveRecordsAnExpiry(RedisServer server) {
    server.command(
        "EVAL",
        "for _, key in ipairs(redis.call('KEYS', '*:id:*')) do redis.call('EXPIRE', key, 3600) end"
            + " for _, key in ipairs(redis.call('KEYS', '*:retention')) do redis.call('DEL', key) end",
        "0");
  }

  private static boolean noRecordExpires(RedisServer server) {
    return server
        .command(
            "EVAL",
            "for _, key in ipairs(redis.call('KEYS', 'shop:records:*')) do"
                + " if redis.call('TTL', key) > 0 then return key end end return 'none'",
            "0")
        .equals("none");
  }

  @ParameterizedTest
  @ValueSource(strings = {"volatile-lru", "volatile-random"})
  void aCacheEvictsNoPayment(String policy) {
    try (RedisServer server = cache(policy);
        App app = on(server.connectionFactory(), Bank.class).startConnected()) {
      payAll(app);
      // Redis's clock for "least recently used" ticks in seconds.
      await().until(() -> !server.command("OBJECT", "IDLETIME", lastKey(server)).equals("0"));

      server.fillAsACache();

      assertThat(payAll(app)).isEqualTo(100);
    }
  }

  private static String lastKey(RedisServer server) {
    return server.command("KEYS", "*:id:*").lines().findFirst().orElseThrow();
  }

  @Test
  void recordsEndAfterTheirRetentionWithNoFurtherCall() {
    try (RedisServer server = cache("volatile-lru");
        App app =
            on(server.jedisConnectionFactory(), Bank.class)
                .settings("defaults.idempotency.retention=1s", "scheduler.enabled=false")
                .startConnected()) {
      payAll(app);
      assertThat(recordsOn(server)).isNotEmpty();

      eventually(() -> recordsOn(server).isEmpty());

      assertThat(payAll(app)).isEqualTo(200);
    }
  }

  @Test
  void keysWithAnExpiryAreSafeOnceTheApplicationHasStarted() {
    try (RedisServer server = cache("volatile-random")) {
      try (App earlier = on(server.connectionFactory(), Bank.class).startConnected()) {
        payAll(earlier);
      }
      giveRecordsAnExpiry(server);

      try (App app = on(server.connectionFactory(), Bank.class).startConnected()) {
        server.fillAsACache();

        assertThat(payAll(app)).isZero();
      }
    }
  }

  @Test
  void onAClusterKeysWrittenDuringADeployAreFoundAndEachNodesPolicyCounts() {
    try (RedisCluster cluster = RedisCluster.start();
        App app = on(cluster.connectionFactory(), Bank.class).startConnected()) {
      payAll(app);
      for (RedisServer node : cluster.nodes()) {
        giveRecordsAnExpiry(node);
        assertThat(noRecordExpires(node)).isFalse();
        node.command("CONFIG", "SET", "maxmemory", "100mb", "maxmemory-policy", "volatile-ttl");
      }
      eventually(() -> cluster.nodes().stream().allMatch(RedisEvictionTest::noRecordExpires));
      assertThat(payAll(app)).isEqualTo(100);

      cluster.nodes().get(1).command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");

      eventually(() -> !app.get(Stores.class).status().reachable());
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Bank.class, Jobs.class})
  void aRedisThatEvictsAnyKeyFailsStartUp(Class<?> bean) {
    try (RedisServer server = cache("allkeys-lru");
        App app = on(server.connectionFactory(), bean)) {
      assertThatThrownBy(app::start)
          .rootCause()
          .hasMessageContainingAll("agent.resilience.store.type", "allkeys-lru", "noeviction");
    }
  }

  @Test
  void suchARedisStillServesQuotas() {
    try (RedisServer server = cache("allkeys-lru");
        App app = on(server.connectionFactory(), Tools.class).domain("service").startConnected()) {
      assertThat(app.get(ResilienceHealthIndicator.class).health().getDetails())
          .containsEntry("quotasShared", true);
    }
  }

  @Test
  void foundLaterTheStoreIsDownUntilThePolicyIsSafe() {
    try (RedisServer server = cache("noeviction");
        App app = on(server.connectionFactory(), Bank.class).startConnected()) {
      ResilienceHealthIndicator indicator = app.get(ResilienceHealthIndicator.class);

      server.command("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu");

      eventually(() -> indicator.health().getStatus().getCode().equals("DOWN"));
      assertThat(indicator.health().getDetails().get("storeProblem").toString())
          .contains("allkeys-lfu");
      assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> app.get(Bank.class).pay(1));
      server.command("CONFIG", "SET", "maxmemory-policy", "volatile-lfu");
      eventually(() -> indicator.health().getStatus().getCode().equals("UP"));
      assertThat(app.get(Bank.class).pay(1)).isEqualTo(1);
    }
  }
}
