package dev.agentresilience.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.MySqlServer;
import dev.agentresilience.testing.PostgresServer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionTemplate;

/** The store is on the application's own data source. PostgreSQL's pool has auto-commit off. */
class TransactionalSubmitTest {

  private record Shop(HikariDataSource pool, AgentTasks tasks, PlatformTransactionManager manager) {
    TransactionTemplate transaction() {
      return new TransactionTemplate(manager);
    }

    /** The encrypted ones, as the thread's transaction sees them. */
    int rowsOf(String id) {
      return new JdbcTemplate(pool)
          .queryForObject(
              "SELECT count(*) FROM agent_resilience_record WHERE kind = 'task' AND id = ? AND content NOT LIKE '%nightly%'",
              Integer.class, TaskRecords.idOf(id));
    }
  }

  private static final ThreadLocal<String> tenant = new ThreadLocal<>();
  private static final Map<String, Shop> shops = new HashMap<>();
  private static final List<AutoCloseable> opened = new ArrayList<>();

  @BeforeAll
  static void start(@TempDir Path directory) {
    PostgresServer postgres = PostgresServer.start();
    HikariDataSource h2 = new HikariDataSource();
    h2.setJdbcUrl("jdbc:h2:file:" + directory.resolve("shop"));
    MySqlServer mysql = MySqlServer.start();
    opened.addAll(List.of(h2, postgres, mysql));
    Map.of(
            "postgres",
            postgres.dataSource(pool -> pool.setAutoCommit(false)),
            "mariadb",
            mysql.dataSource(),
            "mysql",
            mysql.dataSource(pool -> pool.setJdbcUrl(mysql.url("mysql", "shop"))),
            "h2",
            h2)
        .forEach(
            (name, pool) -> {
              App app =
                  App.of()
                      .bean(DataSource.class, pool)
                      .bean(AgentScope.class, tenant::get)
                      .settings(
                          "store.type=jdbc",
                          "store.key-prefix=shop",
                          "store.timeout=30s",
                          "store.encryption-keys=jT3qV8xLw0ZrB6nYc1KdP5sHf9GmA2uE",
                          "store.jdbc.initialize-schema=always")
                      .start();
              opened.add(0, app);
              shops.put(
                  name,
                  new Shop(pool, app.get(AgentTasks.class), new JdbcTransactionManager(pool)));
            });
    LocalContainerEntityManagerFactoryBean jpa = new LocalContainerEntityManagerFactoryBean();
    Shop shop = shops.get("postgres");
    jpa.setDataSource(shop.pool);
    jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    jpa.setManagedTypes(PersistenceManagedTypes.of());
    jpa.getJpaPropertyMap().put("jakarta.persistence.validation.mode", "none");
    jpa.afterPropertiesSet();
    opened.add(0, jpa::destroy);
    shops.put("jpa", new Shop(shop.pool, shop.tasks, new JpaTransactionManager(jpa.getObject())));
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mariadb", "mysql", "h2", "jpa"})
  void aRunIsARowOfTheTransaction(String name) {
    Shop shop = shops.get(name);
    Instant later = Instant.now().plusSeconds(600);
    for (String id : List.of(name + "-rolled-back", name + "-committed")) {
      shop.transaction()
          .executeWithoutResult(
              status -> {
                shop.tasks.submit("nightly", id, "a", later);
                shop.tasks.submit("nightly", id, "a");
                assertThatExceptionOfType(IdempotencyConflictException.class)
                    .isThrownBy(() -> shop.tasks.submit("nightly", id, "b"));
                assertThat(shop.rowsOf(id)).isEqualTo(1);
                assertThat(shop.tasks.find(id)).isEmpty();
                if (id.endsWith("back")) {
                  status.setRollbackOnly();
                }
              });
    }

    assertThat(shop.tasks.find(name + "-rolled-back")).isEmpty();
    assertThat(shop.tasks.find(name + "-committed").orElseThrow().dueAt())
        .isBetween(later, later.plusSeconds(30));
  }

  @Test
  void theRunOfASlowTransactionIsDueAsOfItsCommitWherePollsSeeIt() {
    Shop shop = shops.get("postgres");
    Instant justBeforeCommit =
        shop.transaction()
            .execute(
                status -> {
                  shop.tasks.submit("nightly", "slow", "a");
                  new JdbcTemplate(shop.pool).execute("SELECT pg_sleep(0.3)");
                  return Instant.ofEpochMilli(System.currentTimeMillis());
                });

    Site.soon()
        .untilAsserted(
            () ->
                assertThat(shop.tasks.find("slow").orElseThrow().dueAt())
                    .isAfterOrEqualTo(justBeforeCommit));
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mariadb", "mysql", "h2", "jpa"})
  void everyCallbackOfACommitCanSubmit(String name) {
    Shop shop = shops.get(name);
    Consumer<String> submit = phase -> shop.tasks.submit("nightly", name + phase, null);
    shop.transaction()
        .executeWithoutResult(
            status ->
                registerSynchronization(
                    new TransactionSynchronization() {
                      @Override
                      public void beforeCommit(boolean readOnly) {
                        submit.accept("1");
                      }

                      @Override
                      public void afterCommit() {
                        submit.accept("2");
                      }

                      @Override
                      public void afterCompletion(int status) {
                        submit.accept("3");
                      }
                    }));

    assertThat(List.of("1", "2", "3")).allMatch(phase -> shop.tasks.find(name + phase).isPresent());
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mariadb", "mysql", "h2"})
  void savepointsInnerTransactionsAndTenantsKeepTheirOwnRuns(String name) {
    Shop shop = shops.get(name);
    TransactionTemplate nested = shop.transaction();
    nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
    TransactionTemplate inner = shop.transaction();
    inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    try {
      for (String scope : List.of("acme", "other")) {
        tenant.set(scope);
        shop.transaction()
            .executeWithoutResult(
                status -> {
                  shop.tasks.submit("nightly", "outer", scope);
                  inner.executeWithoutResult(own -> shop.tasks.submit("nightly", "inner", scope));
                  nested.executeWithoutResult(
                      part -> {
                        shop.tasks.submit("nightly", "to-savepoint", scope);
                        part.setRollbackOnly();
                      });
                });

        assertThat(
                Stream.of("outer", "inner", "to-savepoint")
                    .flatMap(id -> shop.tasks.find(id).stream()))
            .extracting(run -> run.id() + run.payload())
            .containsExactly("outer\"" + scope + '"', "inner\"" + scope + '"');
      }
    } finally {
      tenant.remove();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mariadb", "mysql"})
  void aRunThatIsNewerThanTheTransactionsFirstReadIsKnown(String name) {
    Shop shop = shops.get(name);
    shop.transaction()
        .executeWithoutResult(
            status -> {
              assertThat(shop.rowsOf("newer")).isZero();
              CompletableFuture.runAsync(() -> shop.tasks.submit("nightly", "newer", "a")).join();

              shop.tasks.submit("nightly", "newer", "a");
              assertThatExceptionOfType(IdempotencyConflictException.class)
                  .isThrownBy(() -> shop.tasks.submit("nightly", "newer", "b"));
            });

    assertThat(shop.rowsOf("newer")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void aConnectionThatHasMovedToAnotherDatabaseIsNotUsed(String name) {
    Shop shop = shops.get(name);
    JdbcTemplate jdbc = new JdbcTemplate(shop.pool);
    jdbc.execute("CREATE DATABASE IF NOT EXISTS acme");
    ConnectionCallback<?> submitInAcme =
        connection -> {
          String own = connection.getCatalog();
          connection.setCatalog("acme");
          shop.tasks.submit("nightly", "other-database", null);
          connection.setCatalog(own);
          return null;
        };

    shop.transaction().executeWithoutResult(status -> jdbc.execute(submitInAcme));

    assertThat(shop.tasks.find("other-database")).isPresent();
  }

  @Test
  void aConnectionThatCannotCarryTheRunIsNotUsed() {
    Shop shop = shops.get("postgres");
    JdbcTemplate jdbc = new JdbcTemplate(shop.pool);
    TransactionTemplate readOnly = shop.transaction();
    readOnly.setReadOnly(true);

    readOnly.executeWithoutResult(status -> shop.tasks.submit("nightly", "read-only", null));
    new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
        .executeWithoutResult(
            status -> {
              jdbc.execute("SELECT 1");
              shop.tasks.submit("nightly", "other-database", null);
            });
    shop.transaction()
        .executeWithoutResult(
            status -> {
              jdbc.execute("CREATE SCHEMA acme; SET LOCAL search_path = acme");
              shop.tasks.submit("nightly", "other-schema", null);
            });

    assertThat(List.of("read-only", "other-database", "other-schema"))
        .allMatch(id -> shop.tasks.find(id).isPresent());
  }
}
