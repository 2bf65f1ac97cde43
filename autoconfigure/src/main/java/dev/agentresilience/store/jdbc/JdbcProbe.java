package dev.agentresilience.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.StoreBreaker;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Finds out which database this is and whether its table takes writes, creating it if allowed. */
final class JdbcProbe implements StoreBreaker.Probe {

  private final DataSource dataSource;
  private final String prefix;
  private final SchemaCreation schemaCreation;
  private final Duration timeout;
  private final int networkTimeoutMillis;
  private volatile @Nullable RecordTable table;
  private volatile @Nullable String location;

  JdbcProbe(DataSource dataSource, StoreSettings settings, int networkTimeoutMillis) {
    this.dataSource = dataSource;
    this.prefix = requireNonNull(settings.keyPrefix(), "JDBC needs a key prefix");
    this.schemaCreation = settings.jdbc().initializeSchema();
    this.timeout = settings.timeout();
    this.networkTimeoutMillis = networkTimeoutMillis;
  }

  static String whyUnsupported(String product) {
    return "the JDBC store runs on PostgreSQL, MySQL, MariaDB and H2, and this database is "
        + product;
  }

  RecordTable table(Connection connection) throws SQLException {
    RecordTable known = table;
    if (known == null) {
      DatabaseMetaData database = connection.getMetaData();
      known =
          switch (database.getDatabaseProductName()) {
            case "PostgreSQL" -> new PostgresTable(prefix);
            case "MySQL", "MariaDB" -> new MySqlTable(prefix, timeout);
            case "H2" -> new H2Table(prefix, database.getURL());
            default -> throw new SQLException(whyUnsupported(database.getDatabaseProductName()));
          };
      table = known;
    }
    return known;
  }

  /** The {@link Sql#location} of the table, or null until that has been checked. */
  @Nullable String location() {
    return location;
  }

  @Override
  public void run(boolean afterFailure) throws SQLException, IOException {
    try (Connection connection = dataSource.getConnection();
        Sql sql = new Sql(connection, networkTimeoutMillis)) {
      if (afterFailure) {
        checkTable(table(connection), sql);
        location = sql.location();
      } else {
        sql.ping();
      }
    }
  }

  private void checkTable(RecordTable table, Sql sql) throws SQLException, IOException {
    try {
      // Changes nothing, but a standby or a user who may not write is refused.
      sql.update("/* probe */ DELETE FROM " + RecordTable.NAME + " WHERE 1 = 0");
    } catch (SQLException failure) {
      if (!table.isMissingTable(failure)) {
        throw failure;
      }
      if (schemaCreation == SchemaCreation.NEVER
          || (schemaCreation == SchemaCreation.EMBEDDED && !table.isEmbedded())) {
        throw new StoreUnavailableException(
            "the table "
                + RecordTable.NAME
                + " does not exist. Run the script classpath:"
                + table.schema().getPath()
                + ", or set agent.resilience.store.jdbc.initialize-schema to always.",
            failure,
            false);
      }
      table.create(sql, table.schema().getContentAsString(StandardCharsets.UTF_8));
    }
  }
}
