package dev.agentresilience.store.jdbc;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.context.DaemonThreads;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** The pool behind {@code store.jdbc.url}. A class of its own, because HikariCP is optional. */
final class JdbcConnectionPool {

  private static final Duration CONNECTION_TIMEOUT = Duration.ofSeconds(3);

  private JdbcConnectionPool() {}

  static JdbcRecordStore open(StoreSettings settings, Timekeeper time) {
    JdbcSettings jdbc = settings.jdbc();
    String url = requireNonNull(jdbc.url());
    HikariDataSource pool = new HikariDataSource();
    pool.setPoolName("agent-store");
    pool.setThreadFactory(DaemonThreads.named("agent-store-pool-"));
    pool.setJdbcUrl(url);
    pool.setUsername(jdbc.username());
    pool.setPassword(jdbc.password());
    // The probe has a connection to itself, so that a busy store does not look like a dead one.
    pool.setMaximumPoolSize(JdbcRecordStore.WORKERS + JdbcRecordStore.ADDERS + 1);
    pool.setMinimumIdle(1);
    pool.setInitializationFailTimeout(-1);
    pool.setConnectionTimeout(
        Math.max(CONNECTION_TIMEOUT.toMillis(), settings.timeout().toMillis()));
    pool.setValidationTimeout(TimeUnit.SECONDS.toMillis(1));
    if (closesItselfAtExit(url)) {
      pool.addDataSourceProperty("DB_CLOSE_ON_EXIT", "FALSE");
    }
    return new JdbcRecordStore(pool, pool::close, settings, time);
  }

  /**
   * H2's own shutdown hook would close the database while calls in flight still have results to
   * store. H2 refuses to go without the hook in its automatic server mode.
   */
  private static boolean closesItselfAtExit(String url) {
    String upperCase = url.toUpperCase(Locale.ROOT);
    return url.startsWith("jdbc:h2:")
        && !upperCase.contains("DB_CLOSE_ON_EXIT")
        && !upperCase.contains("AUTO_SERVER");
  }
}
