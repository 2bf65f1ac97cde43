package dev.agentresilience.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.MySqlServer;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * The contract through MariaDB's driver, on a server that ignores case, truncates in silence and is
 * far from UTC, and on a pool that does not commit by itself.
 */
class MySqlRecordStoreTest extends RecordStoreContract {

  private static final MySqlTable TABLE = new MySqlTable("app", Duration.ZERO);

  MySqlServer server;
  private DataSource pool;

  String url(String database) {
    return server.url("mariadb", database);
  }

  @Override
  protected Function<String, Stores> start() {
    server =
        closedAtEnd(
            MySqlServer.start(
                "character-set-server=latin1",
                "sql-mode=",
                "default-time-zone=+09:30",
                "max-allowed-packet=1M"));
    pool = poolOf("agent");
    return prefix ->
        Stores.onJdbc(new JdbcRecordStore(pool, TestStores.settings(prefix), time), null);
  }

  private DataSource poolOf(String database) {
    return server.dataSource(
        settings -> {
          settings.setJdbcUrl(url(database));
          settings.setAutoCommit(false);
        });
  }

  private Stores on(DataSource dataSource, SchemaCreation schema) {
    return closedAtEnd(
        Stores.onJdbc(
            new JdbcRecordStore(dataSource, TestStores.settings("app", schema), time), null));
  }

  /** Its snapshot is taken now, as by an application's first query. */
  private RecordStore joined(Connection connection) {
    RecordStore joined = new JoinedRecordStore(TABLE, new Sql(connection));
    joined.get(key("first-read")).join();
    return joined;
  }

  private Addition addition(String id, Total change) {
    return new Addition(
        kind + id, null, plain("r"), List.of(new Increment(kind, change, null, null, null)));
  }

  @Test
  void prefixesThatACollationWouldConfuseStayApart() {
    for (String prefix :
        List.of("shop", "Shop", "shop ", "shöp", "😀", "😁", "語".repeat(200), "語".repeat(199))) {
      try (JdbcRecordStore own = new JdbcRecordStore(pool, TestStores.settings(prefix), time)) {
        assertThat(own.putIfAbsent(key("a"), listed("r", "open", null, HOUR)).join().written())
            .isTrue();
        own.compareAndSet(key("a"), "r", listed("mine", "open", null, HOUR)).join();
        assertThat(own.list(new Query(kind, "open", null, false, null, 9)).join()).hasSize(1);
      }
    }

    assertThat(
            server.execute(
                "SELECT count(*) FROM agent_resilience_record WHERE revision = 'mine' AND kind = '"
                    + kind
                    + "'"))
        .isEqualTo("8");
  }

  @Test
  void aFreshEffectIsFourStatementsAndAReplayOne() {
    try (JdbcRecordStore own = new JdbcRecordStore(poolOf(kind), TestStores.settings(kind), time)) {
      own.now().join();
      List<String> statements =
          server.statementsDuring(
              () -> {
                own.putIfAbsent(key("a"), plain("r1")).join();
                own.compareAndSet(key("a"), "r1", plain("r2")).join();
                own.putIfAbsent(key("a"), plain("r3")).join();
              });

      assertThat(statements)
          .filteredOn(sql -> sql.matches("(SELECT \\(TIME|INSERT|UPDATE).*"))
          .extracting(sql -> sql.substring(0, 6))
          .containsExactly("SELECT", "INSERT", "SELECT", "UPDATE", "SELECT");
    }
  }

  @Test
  void anOpenTransactionHoldsUpNoOtherRecordAndNoSweep() throws SQLException {
    store.putIfAbsent(key("known"), listed("r", "open", "g", HOUR)).join();
    try (Connection one = pool.getConnection();
        Connection other = pool.getConnection();
        Connection sweeper = pool.getConnection();
        Sql sql = new Sql(sweeper, 10_000)) {
      RecordStore first = joined(one);
      assertThat(first.putIfAbsent(key("known"), plain("again")).join().written()).isFalse();
      Write expiring = new Write("r", "{}", null, Duration.ofMillis(1));
      List<Reply> writes =
          List.of(
              first.putIfAbsent(key("m1"), listed("r", "open", "g", HOUR)).join(),
              joined(other).putIfAbsent(key("m2"), expiring).join(),
              store.putIfAbsent(key("m3"), expiring).join(),
              store.compareAndSet(key("known"), "r", listed("r2", "open", "g", HOUR)).join());
      waitUntilStoreTimePasses(writes.get(2).now() + 1);
      TABLE.removeExpired(sql, 500);
      one.commit();
      other.rollback();

      assertThat(writes).allMatch(Reply::written);
    }
    assertThat(
            server.execute(
                "SELECT count(*) FROM agent_resilience_record WHERE kind = '" + kind + "'"))
        .isEqualTo("2");
  }

  @Test
  void transactionsThatWaitedForARivalGetItsRecordAndMayReplaceIt() throws SQLException {
    try (Connection rival = pool.getConnection();
        Connection one = pool.getConnection();
        Connection other = pool.getConnection()) {
      joined(rival).putIfAbsent(key("a"), plain("rival")).join();
      List<RecordStore> late = List.of(joined(one), joined(other));
      List<CompletableFuture<Reply>> claims =
          late.stream()
              .map(
                  each ->
                      CompletableFuture.supplyAsync(
                          () -> each.putIfAbsent(key("a"), plain("mine")).join(),
                          work -> new Thread(work).start()))
              .toList();
      String waiting =
          "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'INSERT%'";
      await().until(() -> server.execute(waiting).equals("2"));

      rival.commit();

      assertThat(claims)
          .extracting(claim -> claim.join().current().revision())
          .containsOnly("rival");
      other.commit();
      assertThat(late.get(0).compareAndSet(key("a"), "rival", plain("r2")).join().written())
          .isTrue();
    }
  }

  @Test
  void anAdditionOfNothingIsWritten() {
    store.add(addition("a", Total.ZERO)).join();

    assertThat(store.add(addition("b", Total.ZERO)).join().reply().written()).isTrue();
  }

  @Test
  void aProcessThatFreezesInAnAdditionLosesItsLocks() throws SQLException {
    Total one = new Total(BigDecimal.ONE, BigDecimal.ZERO);
    store.add(addition("a", one)).join();
    CompletableFuture<Added> meanwhile = new CompletableFuture<>();
    try (Connection connection = pool.getConnection()) {
      Sql sql = new Sql(connection, 10_000);
      TABLE.tryAdd(sql, addition("b", one));
      assertThat(sql.query("SELECT @@SESSION.wait_timeout", row -> row.getInt(1)))
          .containsExactly(28_800);

      assertThatThrownBy(
              () ->
                  TABLE.inOwnTransaction(
                      sql,
                      inside -> {
                        TABLE.addInTransaction(inside, addition("frozen", one));
                        meanwhile.complete(store.add(addition("c", one)).join());
                        return Optional.of(true);
                      }))
          .isInstanceOf(SQLException.class);
    }

    assertThat(meanwhile.getNow(null).totals()).containsExactly(one.plus(one).plus(one));
  }

  @Test
  void aRecordPastThePacketLimitIsRefusedByNameAndTheTransactionGoesOn() throws SQLException {
    Write large = new Write("r", "\"".repeat(530_000), null, null);
    Write largest = new Write("r", "\"".repeat(520_000), null, null);

    assertThat(TestStores.outageOf(store.putIfAbsent(key("a"), large)))
        .hasMessageContaining("max_allowed_packet");
    try (Connection connection = pool.getConnection()) {
      RecordStore joined = joined(connection);
      assertThatThrownBy(joined.putIfAbsent(key("a"), large)::join)
          .hasStackTraceContaining("max_allowed_packet");
      joined.putIfAbsent(key("a"), largest).join();
      connection.commit();
    }
    assertThat(store.get(key("a")).join().current().json()).isEqualTo(largest.json());
  }

  @Test
  void aPageAndASweepReadOnlyTheirOwnRows() throws SQLException {
    DataSource own = poolOf(kind);
    on(own, SchemaCreation.ALWAYS).records().now().join();
    try (Connection connection = own.getConnection();
        Sql sql = new Sql(connection, 10_000)) {
      sql.update(
          """
          INSERT INTO agent_resilience_record
          WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 69)
          SELECT 'app', 'k', a.n * 70 + b.n, 'r', '{}', 1, 'open', 'g', a.n * 70 + b.n, IF(a.n = 69, 2, NULL)
          FROM numbers a, numbers b
          """);
      long before = rowsRead(sql);

      for (String group : Arrays.asList(null, "g")) {
        Query query = new Query("k", "open", group, true, new Cursor(2_000, "2000"), 10);
        assertThat(TABLE.list(sql, query)).hasSize(10);
        assertThat(TABLE.positions(sql, query)).hasSize(10).startsWith(new Cursor(2_001, "2001"));
      }
      assertThat(TABLE.removeExpired(sql, 50)).isEqualTo(50);
      assertThat(TABLE.removeExpired(sql, 50)).isEqualTo(20);

      assertThat(rowsRead(sql) - before).isLessThan(600);
    }
  }

  private static long rowsRead(Sql sql) throws SQLException {
    return sql.query("SHOW SESSION STATUS LIKE 'Handler_read%'", row -> row.getLong(2)).stream()
        .reduce(0L, Long::sum);
  }

  @Test
  void aMissingTableIsNamedWithItsScriptAndFoundOnceThatHasRun() {
    DataSource empty = poolOf(kind);
    String script = "dev/agentresilience/store/schema-mysql.sql";
    Stores stores = on(empty, SchemaCreation.EMBEDDED);
    assertThat(TestStores.outageOf(stores.records().putIfAbsent(key("a"), plain("r"))))
        .hasMessageContainingAll("agent_resilience_record", script, "initialize-schema");

    new ResourceDatabasePopulator(new ClassPathResource(script)).execute(empty);

    await().until(() -> stores.status().reachable());
    assertThat(stores.records().putIfAbsent(key("a"), plain("r")).join().written()).isTrue();
  }

  @Test
  void processesThatStartTogetherAllCreateTheSchema() {
    DataSource empty = poolOf(kind);
    List<Stores> all = Stream.generate(() -> on(empty, SchemaCreation.ALWAYS)).limit(4).toList();

    List<CompletableFuture<Reply>> claims =
        all.stream()
            .map(each -> each.records().putIfAbsent(key("a"), plain(UUID.randomUUID().toString())))
            .toList();

    assertThat(claims).filteredOn(claim -> claim.join().written()).hasSize(1);
  }
}
