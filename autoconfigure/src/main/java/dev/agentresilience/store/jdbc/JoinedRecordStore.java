package dev.agentresilience.store.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.StoreUnavailableException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The records as the caller's transaction sees them. Every method blocks the caller's thread. */
final class JoinedRecordStore extends TableRecordStore {

  /** Under a strict isolation, no try ever sees the writer that came between. */
  private static final int MOST_TRIES = 10;

  private final RecordTable table;
  private final Sql sql;

  JoinedRecordStore(RecordTable table, Sql sql) {
    this.table = table;
    this.sql = sql;
  }

  @Override
  protected CompletableFuture<Added> addToTotals(Addition addition) {
    throw new UnsupportedOperationException("A rollback takes back no money that has been spent");
  }

  @Override
  <T> CompletableFuture<T> submit(Operation<T> operation) {
    try {
      for (int tries = 0; tries < MOST_TRIES; tries++) {
        Optional<T> result = operation.tryOn(table, sql);
        if (result.isPresent()) {
          return completedFuture(result.get());
        }
      }
      return failedFuture(
          new StoreUnavailableException(
              "Another transaction has written the same record. Try the transaction again.",
              null,
              false));
    } catch (SQLException failure) {
      return failedFuture(refusal(failure));
    }
  }

  static StoreUnavailableException refusal(SQLException failure) {
    return new StoreUnavailableException(
        "The database has refused a statement in the caller's transaction", failure, true);
  }
}
