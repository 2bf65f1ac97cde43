package dev.agentresilience.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The connection of the thread's transaction. A class of its own, as spring-jdbc is optional. */
final class CallersConnection {

  private CallersConnection() {}

  /** Null unless the transaction may write, and will commit a connection of this data source. */
  static @Nullable Connection of(DataSource dataSource) throws SQLException {
    if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()
        || !(TransactionSynchronizationManager.getResource(dataSource)
            instanceof ConnectionHolder holder)) {
      return null;
    }
    // JPA's manager leaves its holder unsynchronized. A synchronized one may be JdbcTemplate's,
    // inside the transaction of another resource, and then nobody commits it.
    if (holder.isSynchronizedWithTransaction() && !new Manager(dataSource).isInTransaction()) {
      return null;
    }
    Connection connection = holder.getConnection();
    return connection.getAutoCommit() ? null : connection;
  }

  /** Inside an {@code afterCommit} callback all looks as before, but no further commit comes. */
  static void commitIfTooLate(Connection connection) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          private boolean inTime;

          @Override
          public void beforeCompletion() {
            inTime = true;
          }

          @Override
          public void afterCompletion(int status) {
            try {
              if (status == STATUS_COMMITTED && !inTime && !connection.getAutoCommit()) {
                connection.commit();
              }
            } catch (SQLException failure) {
              throw new UncategorizedSQLException("Storing a task's run", null, failure);
            }
          }
        });
  }

  /** Spring tells only a subclass whether a holder is that of a transaction. */
  private static final class Manager extends DataSourceTransactionManager {
    private static final long serialVersionUID = 1L;

    Manager(DataSource dataSource) {
      super(dataSource);
    }

    boolean isInTransaction() {
      return isExistingTransaction(doGetTransaction());
    }
  }
}
