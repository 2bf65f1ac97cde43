package dev.agentresilience.store.jdbc;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.backend.StoreBreaker;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** What a data source leads to. */
public record Database(String product, boolean inMemory) {
  private static final Log log = LogFactory.getLog(Database.class);

  /** For start-up: it waits for a connection, 5 s at most, and is null if it gets none. */
  public static @Nullable Database behind(DataSource dataSource) {
    ExecutorService asker = ThreadPools.fixed("agent-store-identify-", 1, 1);
    Future<Database> answer =
        asker.submit(
            () -> {
              try (Connection connection = dataSource.getConnection()) {
                DatabaseMetaData database = connection.getMetaData();
                return new Database(
                    database.getDatabaseProductName(),
                    String.valueOf(database.getURL()).startsWith("jdbc:h2:mem:"));
              }
            });
    asker.shutdown();
    try {
      return answer.get(StoreBreaker.FIRST_CONNECTION.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException failure) {
      log.debug("The database did not say what it is", failure);
    }
    return null;
  }

  /** Whether the JDBC store runs on it. */
  public boolean isSupported() {
    return Set.of("PostgreSQL", "MySQL", "MariaDB", "H2").contains(product);
  }
}
