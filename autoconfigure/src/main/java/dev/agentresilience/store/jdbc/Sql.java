package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.RecordKey;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Statements on one borrowed connection. Each commits by itself, unless it is the caller's. */
final class Sql implements AutoCloseable {

  interface Work<T> {
    Optional<T> runOn(Sql sql) throws SQLException;
  }

  /** Unlike a finally block, it hides no failure behind that of a connection which has closed. */
  interface Cleanup extends AutoCloseable {
    @Override
    void close() throws SQLException;
  }

  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /**
   * PostgreSQL's driver prepares a statement anew whenever a null without a type replaces a value.
   */
  private record Absent(int sqlType) {}

  private final Connection connection;
  private final boolean inTransaction;
  private final boolean autoCommitBefore;
  private final int networkTimeoutBefore;
  private final Set<RecordKey> lostRaces = new HashSet<>();

  /** Closing gives the connection its settings back, and leaves it open. */
  Sql(Connection connection, int networkTimeoutMillis) throws SQLException {
    this.connection = connection;
    inTransaction = false;
    autoCommitBefore = connection.getAutoCommit();
    networkTimeoutBefore = connection.getNetworkTimeout();
    connection.setNetworkTimeout(Runnable::run, networkTimeoutMillis);
    connection.setAutoCommit(true);
  }

  /** Inside the connection's transaction. It changes no setting, and so is never closed. */
  Sql(Connection inTransaction) {
    connection = inTransaction;
    this.inTransaction = true;
    autoCommitBefore = false;
    networkTimeoutBefore = 0;
  }

  boolean isInTransaction() {
    return inTransaction;
  }

  /** Notes that the transaction's snapshot has proved to be out of date for this record. */
  void noteLostRaceFor(RecordKey key) {
    if (inTransaction) {
      lostRaces.add(key);
    }
  }

  boolean hasLostRaceFor(RecordKey key) {
    return lostRaces.contains(key);
  }

  /** Two connections of one data source differ in this where it routes by tenant. */
  String location() throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    return String.join(
        " ",
        database.getURL(),
        database.getUserName(),
        connection.getCatalog(),
        connection.getSchema());
  }

  <T> List<T> query(String sql, RowReader<T> reader, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, parameters);
      try (ResultSet rows = statement.executeQuery()) {
        List<T> found = new ArrayList<>();
        while (rows.next()) {
          found.add(reader.read(rows));
        }
        return found;
      }
    }
  }

  int update(String sql, Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, parameters);
      return statement.executeUpdate();
    }
  }

  /** Runs statements in one transaction, which is rolled back unless they give a result. */
  <T> Optional<T> inOneTransaction(Work<T> work) throws SQLException {
    connection.setAutoCommit(false);
    Cleanup end =
        () -> {
          connection.rollback();
          connection.setAutoCommit(true);
        };
    try (end) {
      Optional<T> result = work.runOn(new Sql(connection));
      if (result.isPresent()) {
        connection.commit();
      }
      return result;
    }
  }

  /** Runs any number of statements that have no parameters. */
  void execute(String script) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(script);
    }
  }

  /** The driver's cheapest round trip, bounded by the network timeout. */
  void ping() throws SQLException {
    if (!connection.isValid(0)) {
      throw new SQLException("the connection is broken");
    }
  }

  static Object text(@Nullable String value) {
    return value != null ? value : new Absent(Types.VARCHAR);
  }

  static Object number(@Nullable Long value) {
    return value != null ? value : new Absent(Types.BIGINT);
  }

  /** A list among the parameters stands for its elements. */
  private static void bind(PreparedStatement statement, Object[] parameters) throws SQLException {
    int index = 1;
    for (Object given : parameters) {
      for (Object parameter : given instanceof List<?> group ? group : List.of(given)) {
        if (parameter instanceof Absent absent) {
          statement.setNull(index++, absent.sqlType());
        } else {
          statement.setObject(index++, parameter);
        }
      }
    }
  }

  @Override
  public void close() throws SQLException {
    connection.setAutoCommit(autoCommitBefore);
    connection.setNetworkTimeout(Runnable::run, networkTimeoutBefore);
  }
}
