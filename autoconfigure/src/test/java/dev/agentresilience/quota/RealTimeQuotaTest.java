package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.redis.RedisConnector;
import dev.agentresilience.testing.RedisCluster;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.turn.Party;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Through the real drivers, on Redis's own clock. */
class RealTimeQuotaTest {

  private final SystemTimekeeper time = new SystemTimekeeper();
  private final Deque<AutoCloseable> resources = new ArrayDeque<>(List.of(time));

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    resources.push(resource);
    return resource;
  }

  private Quotas process(RedisConnectionFactory factory) {
    StoreSettings store = TestStores.settings("app", SchemaCreation.NEVER);
    RedisConnector redis = own(new RedisConnector(factory, store, time));
    redis.warmUp();
    await().pollDelay(Duration.ZERO).until(redis::isReachable);
    return own(new Quotas(time, Math::random, new SimpleMeterRegistry(), redis));
  }

  private static long race(int calls, Quota... processes) {
    List<CompletableFuture<Boolean>> racing =
        IntStream.range(0, calls)
            .parallel()
            .mapToObj(
                call ->
                    processes[call % processes.length]
                        .acquire(Party.DEFAULT, 0, -1, 0)
                        .handle((grant, refusal) -> grant != null))
            .toList();
    return racing.stream().filter(CompletableFuture::join).count();
  }

  @Test
  void lettuceAndJedisShareLimitsAndCooldownsOnACluster() {
    RedisCluster cluster = own(RedisCluster.start());
    Quotas first = process(cluster.connectionFactory());
    Quotas second = process(cluster.patientJedisConnectionFactory());
    QuotaSettings settings = Settings.requests("150/h").build();
    for (String domain : List.of("a", "b", "}c{")) {
      assertThat(race(400, first.create(domain, settings), second.create(domain, settings)))
          .isEqualTo(150);
    }
    Quota unlimited = second.create("free", Settings.none().build());
    first.create("free", Settings.none().build()).reportServerWait(Duration.ofMinutes(4), true);
    await().atMost(Duration.ofSeconds(30)).until(() -> !unlimited.isOpen());
  }

  @Test
  void aCacheThatEvictsExpiringKeysKeepsTheUse() {
    RedisServer server =
        own(RedisServer.start("--maxmemory", "4mb", "--maxmemory-policy", "volatile-random"));
    QuotaSettings settings = Settings.requests("10/h").build();
    assertThat(race(7, process(server.connectionFactory()).create("a", settings))).isEqualTo(7);

    server.fillAsACache();

    assertThat(race(9, process(server.connectionFactory()).create("a", settings))).isEqualTo(3);
  }

  @Test
  void aRedisThatHasLostTheUseHearsOfItAgain() {
    RedisServer server = own(RedisServer.start());
    QuotaSettings settings = Settings.requests("10/h").build();
    Quota quota = process(server.connectionFactory()).create("a", settings);
    assertThat(race(7, quota)).isEqualTo(7);

    server.command("FLUSHALL");

    assertThat(race(1, quota)).isEqualTo(1);
    assertThat(race(9, process(server.connectionFactory()).create("a", settings))).isEqualTo(2);
  }

  @Test
  void aFullRedisIsSkippedAndHearsOfTheUseLater() {
    RedisServer server = own(RedisServer.start());
    Quotas quotas = process(server.connectionFactory());
    QuotaSettings settings = Settings.requests("10/h").build();
    Quota quota = quotas.create("a", settings);
    assertThat(race(3, quota)).isEqualTo(3);
    server.command("CONFIG", "SET", "maxmemory", "1");
    assertThat(race(4, quota)).isEqualTo(4);
    await().atMost(Duration.ofSeconds(30)).until(quotas::sharingLost);
    server.command("CONFIG", "SET", "maxmemory", "0");
    await().atMost(Duration.ofSeconds(30)).until(() -> !quotas.sharingLost());
    assertThat(race(1, quota)).isEqualTo(1);
    assertThat(race(9, process(server.connectionFactory()).create("a", settings))).isEqualTo(2);
  }
}
