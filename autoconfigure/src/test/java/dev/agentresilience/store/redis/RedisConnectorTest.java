package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class RedisConnectorTest {

  private static final Script COUNT = Script.of("return {redis.call('INCR', KEYS[1]), ARGV[1]}");

  enum Client {
    LETTUCE,
    JEDIS
  }

  private final RedisServer server = RedisServer.start();
  private final SystemTimekeeper time = new SystemTimekeeper();
  private RedisConnector redis;

  @AfterEach
  void close() {
    if (redis != null) {
      redis.close();
    }
    server.close();
    time.close();
  }

  private RedisConnectionFactory factory(Client client) {
    return client == Client.LETTUCE ? server.connectionFactory() : server.jedisConnectionFactory();
  }

  private void connect(RedisConnectionFactory factory, Timekeeper clock) {
    redis = new RedisConnector(factory, TestStores.settings("app"), clock);
  }

  private CompletableFuture<List<Object>> count() {
    return redis.run(COUNT, List.of("counter"), List.of("é😀"));
  }

  @ParameterizedTest
  @EnumSource
  void sendsTheTextOnlyWhenRedisHasLostIt(Client client) {
    connect(factory(client), time);
    assertThat(count().join()).containsExactly(1L, "é😀");
    assertThat(server.commandsDuring(() -> count().join())).containsExactly("EVALSHA");

    server.command("SCRIPT", "FLUSH");

    assertThat(count().join()).containsExactly(3L, "é😀");
    assertThat(redis.isReachable()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aFrozenServerEndsCallsAtTheTimeoutThenAtOnceAndRecoversUnaided(Client client) {
    ManualTime clock = new ManualTime();
    connect(factory(client), clock);
    count().join();
    server.freeze();

    CompletableFuture<?> unanswered = count();
    clock.advance(TestStores.TIMEOUT.minusMillis(1));
    assertThat(unanswered).isNotDone();
    clock.advance(Duration.ofMillis(1));
    assertThat(unanswered).isCompletedExceptionally();
    CompletableFuture<?> refused = count();
    assertThat(refused).isCompletedExceptionally();
    assertThat(TestStores.outageOf(refused).sent()).isFalse();
    assertThat(redis.isReachable()).isFalse();

    server.thaw();
    TestStores.advanceUntil(clock, redis::isReachable);
    assertThat((Long) count().join().get(0)).isBetween(2L, 3L);
  }

  @ParameterizedTest
  @EnumSource
  void theFirstCallDoesNotWaitForTheConnectionAndIsNeverSentLate(Client client) {
    ManualTime clock = new ManualTime();
    RedisConnectionFactory factory = factory(client);
    server.freeze();
    connect(factory, clock);

    CompletableFuture<?> first = count();
    assertThat(first).isNotDone();
    clock.advance(TestStores.TIMEOUT);
    assertThat(TestStores.outageOf(first).sent()).isFalse();

    server.thaw();
    TestStores.advanceUntil(clock, redis::isReachable);
    assertThat(count().join().get(0)).isEqualTo(1L);
  }

  @ParameterizedTest
  @EnumSource
  void startsWhileRedisIsDownAndFindsItLater(Client client) {
    server.stop();
    connect(factory(client), time);
    redis.warmUp();
    assertThat(TestStores.outageOf(count()).sent()).isFalse();

    server.restart();

    await().atMost(Duration.ofSeconds(60)).until(redis::isReachable);
    assertThat(count().join().get(0)).isEqualTo(1L);
  }

  @ParameterizedTest
  @EnumSource
  void anErrorReplyFailsOnlyItsOwnCall(Client client) {
    connect(factory(client), time);
    server.command("SET", "text", "not a number");

    StoreUnavailableException failure =
        TestStores.outageOf(redis.run(COUNT, List.of("text"), List.of("")));

    assertThat(failure.sent()).isTrue();
    assertThat(count().join().get(0)).isEqualTo(1L);
  }

  @Test
  void usesTheDatabaseThatTheApplicationChose() {
    LettuceConnectionFactory factory =
        new LettuceConnectionFactory(RedisServer.HOST, server.port());
    factory.setDatabase(3);
    connect(server.manage(factory), time);

    count().join();

    assertThat(server.command("-n", "3", "GET", "counter")).isEqualTo("1");
  }

  @Test
  void worksWithAStaticListOfPrimaryAndReplicas() {
    connect(
        server.manage(
            new LettuceConnectionFactory(
                new RedisStaticMasterReplicaConfiguration(RedisServer.HOST, server.port()))),
        time);

    assertThat(count().join().get(0)).isEqualTo(1L);
  }
}
