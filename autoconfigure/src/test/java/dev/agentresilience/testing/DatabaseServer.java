package dev.agentresilience.testing;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A real database server on a free loopback port. */
public abstract class DatabaseServer implements AutoCloseable {

  final List<HikariDataSource> pools = new CopyOnWriteArrayList<>();

  /** Holds the user's name too. No password is needed. */
  public abstract String url();

  /** Stops every process of the server without closing its sockets. */
  public abstract void freeze();

  public abstract void thaw();

  /**
   * The first line of each statement that the server ran during the work, with BEGIN and COMMIT,
   * but without the store's probes.
   */
  public abstract List<String> statementsDuring(Runnable work);

  @Override
  public abstract void close();

  /** A new pool with the default settings. It is closed with the server. */
  public HikariDataSource dataSource() {
    return dataSource(pool -> {});
  }

  public HikariDataSource dataSource(Consumer<HikariConfig> customizer) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url());
    pool.setMinimumIdle(1);
    customizer.accept(pool);
    pools.add(pool);
    return pool;
  }

  /** Runs SQL, and returns the first value of its result, or null if it has none. */
  public String execute(String sql) {
    try (Connection connection = DriverManager.getConnection(url());
        Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        return null;
      }
      ResultSet rows = statement.getResultSet();
      return rows.next() ? rows.getString(1) : null;
    } catch (SQLException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
