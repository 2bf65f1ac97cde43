package dev.agentresilience.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.testing.PostgresServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class JdbcConnectionPoolTest {
  @Test
  void itLeavesNoStatementInAPostgresSessionUnlessTheUrlAsksForThat() throws SQLException {
    try (PostgresServer postgres = PostgresServer.start()) {
      String url = postgres.url();
      assertThat(preparedAfterTenUses(url)).isZero();
      assertThat(preparedAfterTenUses(url + (url.contains("?") ? "&" : "?") + "prepareThreshold=5"))
          .isOne();
    }
  }

  private static int preparedAfterTenUses(String url) throws SQLException {
    JdbcSettings jdbc = new JdbcSettings(url, PostgresServer.USER, null, SchemaCreation.NEVER);
    StoreSettings settings =
        new StoreSettings(null, "app", Duration.ofSeconds(20), jdbc, List.of());
    int prepared = -1;
    try (HikariDataSource pool = JdbcConnectionPool.poolOf(settings);
        Connection connection = pool.getConnection();
        PreparedStatement count =
            connection.prepareStatement("SELECT count(*) FROM pg_prepared_statements")) {
      for (int use = 0; use < 10; use++) {
        try (ResultSet row = count.executeQuery()) {
          row.next();
          prepared = row.getInt(1);
        }
      }
    }
    return prepared;
  }
}
