package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the state of an {@code SQLException}, since not every driver uses its subclasses. MySQL's
 * states say little, so its rows have the vendor's code after a slash.
 */
final class SqlStates {

  /** The server turned the connection down: it starts or stops, or has too many. */
  private static final Set<String> NEVER_CONNECTED =
      Set.of("57P03", "53300", "08004/1040", "HY000/1040", "42000/1203");

  /**
   * A serialization failure, a deadlock, a lock's timeout, a session that the server ended, or a
   * user's limit. A rollback proves nothing about the transactions before it.
   */
  private static final Set<String> PASSING =
      Set.of("40001", "40P01", "55P03", "HY000/1205", "57P01", "57P02", "57P05", "42000/1226");

  private SqlStates() {}

  static @Nullable Failure failureOf(SQLException failure) {
    String state = String.valueOf(failure.getSQLState());
    String withCode = state + "/" + failure.getErrorCode();
    if (NEVER_CONNECTED.contains(state) || NEVER_CONNECTED.contains(withCode)) {
      return Failure.temporary().notApplied();
    }
    boolean passes =
        failure instanceof SQLTransientException
            || failure instanceof SQLRecoverableException
            || state.startsWith("08")
            || PASSING.contains(state)
            || PASSING.contains(withCode);
    return passes ? Failure.temporary() : null;
  }
}
