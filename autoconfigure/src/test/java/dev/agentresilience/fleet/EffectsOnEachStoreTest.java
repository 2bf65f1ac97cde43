package dev.agentresilience.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisCluster;
import dev.agentresilience.testing.RedisSentinel;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An effect and its replay through a whole application, on each kind of server. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class EffectsOnEachStoreTest {
  private Ledger ledger;

  @BeforeEach
  void startLedger() throws IOException {
    ledger = new Ledger();
  }

  @AfterEach
  void stopLedger() throws IOException {
    ledger.close();
  }

  private App app() {
    return App.of(Payments.class)
        .bean(LedgerClient.class, new LedgerClient(ledger.port()))
        .settings("store.key-prefix=shop", "store.timeout=30s");
  }

  private App on(RedisConnectionFactory redis) {
    return app().bean(RedisConnectionFactory.class, redis);
  }

  private App on(DataSource dataSource) {
    return app()
        .bean(DataSource.class, dataSource)
        .settings("store.type=jdbc", "store.jdbc.initialize-schema=always");
  }

  private void assertChargedOnce(App app, String key) {
    String receipt = Answer.of(() -> app.get(Payments.class).charge(key)).orThrow();
    assertThat(ledger.receipts(key)).containsExactly(receipt);
  }

  /** A poll would be counted with the call. The scheduler makes its first without the clock. */
  private static App withoutPolls(App app) {
    return app.time(new ManualTime()).settings("scheduler.enabled=false");
  }

  @Test
  void aFreshEffectCostsTwoRoundTripsToRedisAndAReplayOne() {
    try (RedisServer redis = RedisServer.start();
        App app = withoutPolls(on(redis.connectionFactory())).startConnected()) {
      assertChargedOnce(app, "loads-the-script");

      assertThat(redis.commandsDuring(() -> assertChargedOnce(app, "order")))
          .containsExactly("EVALSHA", "EVALSHA");
      assertThat(redis.commandsDuring(() -> assertChargedOnce(app, "order")))
          .containsExactly("EVALSHA");
    }
  }

  @Test
  void aFreshEffectCostsTwoStatementsOnPostgresAndAReplayOne() {
    try (PostgresServer postgres = PostgresServer.start("log_statement=all");
        App app = withoutPolls(on(postgres.dataSource())).startConnected()) {
      assertChargedOnce(app, "opens-a-connection");

      assertThat(postgres.statementsDuring(() -> assertChargedOnce(app, "order"))).hasSize(2);
      assertThat(postgres.statementsDuring(() -> assertChargedOnce(app, "order"))).hasSize(1);
    }
  }

  @Test
  void anotherApplicationReplaysAnEffectThroughSentinel() {
    try (RedisSentinel sentinel = RedisSentinel.start();
        App first = on(sentinel.connectionFactory()).startConnected();
        App second = on(sentinel.connectionFactory()).startConnected()) {
      assertChargedOnce(first, "order");
      assertChargedOnce(second, "order");
    }
  }

  @Test
  void anotherApplicationReplaysEffectsFromEveryNodeOfACluster() {
    try (RedisCluster cluster = RedisCluster.start();
        App first = on(cluster.connectionFactory()).startConnected();
        App second = on(cluster.connectionFactory()).startConnected()) {
      for (int order = 0; order < 50; order++) {
        assertChargedOnce(first, "order-" + order);
        assertChargedOnce(second, "order-" + order);
      }
      assertThat(cluster.nodes())
          .allSatisfy(node -> assertThat(node.command("KEYS", "shop:records:*")).isNotEmpty());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRecordSurvivesTheRollbackOfItsCallersTransaction(boolean autoCommit) {
    try (PostgresServer postgres = PostgresServer.start()) {
      postgres.execute("CREATE TABLE orders (id text)");
      DataSource dataSource = postgres.dataSource(pool -> pool.setAutoCommit(autoCommit));
      try (App app = on(dataSource).startConnected()) {
        new TransactionTemplate(new JdbcTransactionManager(dataSource))
            .executeWithoutResult(
                transaction -> {
                  new JdbcTemplate(dataSource).update("INSERT INTO orders VALUES ('order')");
                  assertChargedOnce(app, "order");
                  transaction.setRollbackOnly();
                });

        assertThat(postgres.execute("SELECT count(*) FROM orders")).isEqualTo("0");
        assertThat(postgres.execute("SELECT count(*) FROM agent_resilience_record")).isEqualTo("1");
        assertChargedOnce(app, "order");
      }
    }
  }
}
