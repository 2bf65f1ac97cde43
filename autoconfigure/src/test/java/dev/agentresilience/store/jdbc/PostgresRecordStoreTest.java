package dev.agentresilience.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.time.Timekeeper;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.support.TransactionTemplate;

/** The contract runs on a pool that does not commit by itself, which is the harder case. */
class PostgresRecordStoreTest extends RecordStoreContract {

  private PostgresServer server;
  private DataSource pool;

  @Override
  protected Function<String, Stores> start() {
    server = closedAtEnd(PostgresServer.start("log_statement=all", "log_parameter_max_length=0"));
    pool = server.dataSource(settings -> settings.setAutoCommit(false));
    return prefix ->
        Stores.onJdbc(new JdbcRecordStore(pool, TestStores.settings(prefix), time), null);
  }

  private Stores on(DataSource dataSource, SchemaCreation schema, Timekeeper clock) {
    return Stores.onJdbc(
        new JdbcRecordStore(dataSource, TestStores.settings("app", schema), clock), null);
  }

  private DataSource inEmptySchema() {
    server.execute("CREATE SCHEMA " + kind);
    return server.dataSource(settings -> settings.setSchema(kind));
  }

  @Test
  void aFreshEffectIsTwoStatementsAndAReplayOne() {
    assertThat(
            withoutSweeps(
                () -> {
                  store.putIfAbsent(key("a"), listed("r1", "open", "g", HOUR)).join();
                  store.compareAndSet(key("a"), "r1", new Write("r2", "{}", null, HOUR)).join();
                }))
        .hasSize(2);

    assertThat(withoutSweeps(() -> store.putIfAbsent(key("a"), plain("r3")).join())).hasSize(1);
  }

  @ParameterizedTest(name = "one of them is refused by the server: {0}")
  @ValueSource(booleans = {false, true})
  void writesThatQueueUpShareAStatementAndEachGetsItsOwnAnswer(boolean poisoned) throws Exception {
    String json = "{\"a\":\"\\\\ {,} é\"}";
    for (int i = 0; i < 40; i++) {
      store.putIfAbsent(key("k" + i), listed("r1", "open", "g", HOUR)).join();
    }
    List<CompletableFuture<Reply>> replies = new ArrayList<>();
    List<String> statements;
    try (Connection rival = pool.getConnection();
        Statement statement = rival.createStatement()) {
      statement.execute("LOCK agent_resilience_record");
      for (int writer = 1; writer <= 2; writer++) {
        replies.add(store.compareAndSet(key("k" + writer), "r1", plain("r2")));
        String held = "" + writer;
        String waiting =
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'WITH%'";
        await().until(() -> held.equals(server.execute(waiting)));
      }
      for (int i = 3; i < 39; i++) {
        replies.add(store.compareAndSet(key("k" + i), "r1", new Write("r2", json, null, HOUR)));
      }
      replies.add(store.compareAndSet(key("k39"), "r1", listed("r2", "next", "h", HOUR)));
      CompletableFuture<Reply> stale = store.compareAndSet(key("k0"), "r0", plain("r2"));
      CompletableFuture<Reply> absent = store.compareAndSet(key("none"), "r1", plain("r2"));
      CompletableFuture<Reply> one = store.compareAndSet(key("k0"), "r1", plain("one"));
      CompletableFuture<Reply> other = store.compareAndSet(key("k0"), "r1", plain("other"));
      if (poisoned) {
        store.compareAndSet(key("k1"), "r2", new Write("r3", "\0", null, null));
      }
      statements =
          withoutSweeps(
              () -> {
                assertThatNoException().isThrownBy(rival::commit);
                replies.forEach(reply -> assertThat(reply.join().written()).isTrue());
                assertThat(stale.join().written()).isFalse();
                assertThat(absent.join().current()).isNull();
                assertThat(one.join().written()).isNotEqualTo(other.join().written());
              });
    }

    assertThat(statements).hasSizeLessThan(poisoned ? 60 : 12);
    assertThat(store.get(key("k3")).join().current().json()).isEqualTo(json);
    assertThat(store.list(new RecordStore.Query(kind, "next", "h", false, null, 9)).join())
        .containsExactly(replies.get(38).join().current());
  }

  private List<String> withoutSweeps(Runnable work) {
    return server.statementsDuring(work).stream()
        .filter(sql -> !sql.contains("WHERE ctid"))
        .toList();
  }

  @Test
  void aClaimOutlivesItsCallersRollback() {
    try (Stores joined =
        on(new TransactionAwareDataSourceProxy(pool), SchemaCreation.NEVER, time)) {
      new TransactionTemplate(new DataSourceTransactionManager(pool))
          .executeWithoutResult(
              transaction -> {
                joined.records().putIfAbsent(key("a"), plain("r")).join();
                transaction.setRollbackOnly();
              });
    }

    assertThat(
            server.execute(
                "SELECT revision FROM agent_resilience_record WHERE kind = '" + kind + "'"))
        .isEqualTo("r");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TRANSACTION_READ_COMMITTED", "TRANSACTION_SERIALIZABLE"})
  void aClaimThatWaitedForAnUncommittedRivalGetsItsRecord(String isolation) throws Exception {
    try (Stores stores =
            on(
                server.dataSource(settings -> settings.setTransactionIsolation(isolation)),
                SchemaCreation.NEVER,
                time);
        Connection rival = pool.getConnection();
        Statement statement = rival.createStatement()) {
      statement.execute(
          "INSERT INTO agent_resilience_record VALUES ('app', '"
              + kind
              + "', 'a', 'rival', '{}', 1)");
      CompletableFuture<Reply> claim = stores.records().putIfAbsent(key("a"), plain("mine"));
      await().until(() -> server.execute("SELECT pid FROM pg_locks WHERE NOT granted") != null);

      rival.commit();

      assertThat(claim.join().written()).isFalse();
      assertThat(claim.join().current().revision()).isEqualTo("rival");
    }
  }

  @Test
  void aMissingTableIsNamedWithItsScriptAndFoundOnceThatHasRun() {
    DataSource empty = inEmptySchema();
    String script = "dev/agentresilience/store/schema-postgresql.sql";
    try (Stores stores = on(empty, SchemaCreation.EMBEDDED, time)) {
      StoreUnavailableException missing =
          TestStores.outageOf(stores.records().putIfAbsent(key("a"), plain("r")));
      assertThat(missing)
          .hasMessageContainingAll("agent_resilience_record", script, "initialize-schema");
      assertThat(missing.sent()).isFalse();
      assertThat(stores.status().problem()).isEqualTo(missing.getMessage());

      new ResourceDatabasePopulator(new ClassPathResource(script)).execute(empty);

      await().until(() -> stores.status().reachable());
      assertThat(stores.records().putIfAbsent(key("a"), plain("r")).join().written()).isTrue();
    }
  }

  @Test
  void processesThatStartTogetherAllCreateTheSchema() {
    DataSource empty = inEmptySchema();
    List<Stores> all =
        Stream.generate(() -> closedAtEnd(on(empty, SchemaCreation.ALWAYS, time)))
            .limit(4)
            .toList();

    List<CompletableFuture<Reply>> claims =
        all.stream()
            .map(
                stores ->
                    stores.records().putIfAbsent(key("a"), plain(UUID.randomUUID().toString())))
            .toList();

    assertThat(claims).filteredOn(claim -> claim.join().written()).hasSize(1);
  }

  @Test
  void stepsThatWaitShareAStatementAndEachHasOneWinner() {
    try (JdbcRecordStore batching =
        new JdbcRecordStore(inEmptySchema(), TestStores.settings("app"), new ManualTime())) {
      batching.now().join();
      List<CompletableFuture<Reply>> writes = new ArrayList<>();

      List<String> statements =
          server.statementsDuring(
              () -> {
                server.freeze();
                for (int write = 0; write < 120; write++) {
                  RecordKey step = new RecordKey("step", "s" + write % 100);
                  writes.add(
                      batching.putIfAbsent(step, new Write("r" + write, "{}", null, null, true)));
                }
                server.thaw();
                writes.forEach(CompletableFuture::join);
              });

      assertThat(statements).hasSizeLessThan(60);
      assertThat(writes).filteredOn(write -> write.join().written()).hasSize(100);
      for (int write = 0; write < 120; write++) {
        Reply stored = batching.get(new RecordKey("step", "s" + write % 100)).join();
        assertThat(writes.get(write).join().current()).isEqualTo(stored.current());
      }
    }
  }

  @Test
  void expiredRowsGoInBoundedBatches() {
    ManualTime clock = new ManualTime();
    try (JdbcRecordStore swept =
        new JdbcRecordStore(inEmptySchema(), TestStores.settings("app"), clock)) {
      swept.putIfAbsent(key("kept"), new Write("r", "{}", null, HOUR)).join();
      String table = kind + ".agent_resilience_record";
      server.execute(
          "INSERT INTO "
              + table
              + " SELECT 'app', 'k', n, 'r', '{}', 1, NULL, NULL, NULL, 2 FROM generate_series(1, 700) n");
      swept.startSweeping();

      clock.advance(JdbcRecordStore.SWEEP_INTERVAL);
      await().until(() -> server.execute("SELECT count(*) FROM " + table).equals("201"));

      // The clock may outrun a slow sweep, whose timeout marks the store as down for one probe.
      TestStores.advanceUntil(
          clock,
          () ->
              server.execute("SELECT count(*) FROM " + table).equals("1")
                  && swept.breaker().isUp());
      assertThat(swept.get(key("kept")).join().current()).isNotNull();
    }
  }

  @Test
  void aFrozenServerEndsCallsAtTheTimeoutThenAtOnceAndRecoversUnaided() {
    ManualTime clock = new ManualTime();
    try (Stores stores = on(pool, SchemaCreation.NEVER, clock)) {
      stores.records().putIfAbsent(key("a"), plain("r")).join();
      server.freeze();
      try {
        List<CompletableFuture<Reply>> calls =
            IntStream.range(0, 20)
                .mapToObj(n -> stores.records().putIfAbsent(key("b" + n), plain("r")))
                .toList();
        clock.advance(TestStores.TIMEOUT);

        assertThat(calls).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(calls)
            .filteredOn(call -> TestStores.outageOf(call).sent())
            .hasSizeLessThanOrEqualTo(JdbcRecordStore.WORKERS);
        assertThat(stores.records().get(key("a"))).isCompletedExceptionally();
        assertThat(stores.status().reachable()).isFalse();
      } finally {
        server.thaw();
      }

      TestStores.advanceUntil(clock, () -> stores.status().reachable());
      assertThat(stores.records().get(key("a")).join().current()).isNotNull();
      assertThat(stores.records().get(key("b19")).join().current()).isNull();
    }
  }
}
