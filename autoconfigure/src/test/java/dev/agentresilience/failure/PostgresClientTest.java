package dev.agentresilience.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Tools that use plain JDBC on a real PostgreSQL. */
class PostgresClientTest {
  private static final String END_SESSION = "select pg_terminate_backend(pg_backend_pid())";

  @AutoClose private static PostgresServer postgres;

  @AutoClose
  private static final App app =
      App.of(Tools.class, Payments.class)
          .domain("service")
          .domain("payments")
          .settings("defaults.retry.initial-delay=1ms", "defaults.breaker.enabled=false")
          .start();

  private final Tools tools = app.get(Tools.class);
  private final Payments payments = app.get(Payments.class);
  private final List<String> states = new ArrayList<>();

  /** Not in the field's initializer, where a missing PostgreSQL would be an error and no skip. */
  @BeforeAll
  static void startPostgres() {
    postgres = PostgresServer.start();
  }

  private Callable<Object> running(String url, String... statements) {
    return () -> {
      try (Connection connection = DriverManager.getConnection(url);
          Statement statement = connection.createStatement()) {
        for (String sql : statements) {
          statement.execute(sql);
        }
        return "done";
      } catch (SQLException failure) {
        states.add(failure.getSQLState());
        throw failure;
      }
    };
  }

  @Test
  void aSessionThatTheServerEndsIsRetried() throws Exception {
    assertThat(tools.blocking(Script.of(running(postgres.url(), END_SESSION), "again")))
        .isEqualTo("again");
    assertThat(states).containsExactly("57P01");
  }

  @Test
  void butNotForAnEffectWhichMayHaveCommitted() {
    postgres.execute("create table orders (id int)");
    payments.body(running(postgres.url(), "insert into orders values (1)", END_SESSION));

    assertThatThrownBy(() -> payments.blind("1", "")).isInstanceOf(OutcomeUnknownException.class);
    assertThat(postgres.execute("select count(*) from orders")).isEqualTo("1");
  }

  @Test
  void aLocksTimeoutIsRetried() throws Exception {
    try (Connection holder = DriverManager.getConnection(postgres.url());
        Statement statement = holder.createStatement()) {
      statement.execute("select pg_advisory_lock(1)");
      Callable<Object> waiting =
          running(postgres.url(), "set lock_timeout = 1", "select pg_advisory_lock(1)");

      assertThat(tools.blocking(Script.of(waiting, "again"))).isEqualTo("again");
      assertThat(states).containsExactly("55P03");
    }
  }

  @Test
  void tooManyConnectionsLetAnEffectRunAgain() throws Exception {
    postgres.execute("create role crowded login connection limit 0");
    String url = postgres.url().replace("user=" + PostgresServer.USER, "user=crowded");
    payments.body(Script.of(running(url), "again"));

    assertThat(payments.blind("2", "")).isEqualTo("again");
    assertThat(states).containsExactly("53300");
  }

  @Test
  void soDoesAServerThatIsShuttingDown() throws Exception {
    try (Connection ignored = DriverManager.getConnection(postgres.url())) {
      postgres.beginShutdown();
      payments.body(Script.of(running(postgres.url()), "again"));

      assertThat(payments.blind("3", "")).isEqualTo("again");
      assertThat(states).containsExactly("57P03");
      postgres.stop();
    } finally {
      postgres.restart();
    }
  }

  @Test
  void aMistakeInTheStatementIsNotRetried() {
    assertThatThrownBy(() -> tools.blocking(running(postgres.url(), "select * from nowhere")))
        .isInstanceOf(SQLException.class);
    assertThat(states).containsExactly("42P01");
  }
}
