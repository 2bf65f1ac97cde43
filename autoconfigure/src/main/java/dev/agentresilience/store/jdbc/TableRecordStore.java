package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.backend.CheckedRecordStore;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns a store's operations into the table's. A subclass says on which connection they run. */
abstract class TableRecordStore extends CheckedRecordStore {

  /** Empty asks for another try. */
  interface Operation<T> {
    Optional<T> tryOn(RecordTable table, Sql sql) throws SQLException;
  }

  abstract <T> CompletableFuture<T> submit(Operation<T> operation);

  static Operation<Reply> writing(RecordKey key, @Nullable String expected, Write write) {
    return (table, sql) -> table.tryWrite(sql, key, expected, write);
  }

  @Override
  protected CompletableFuture<Long> readClock() {
    return submit((table, sql) -> Optional.of(table.now(sql)));
  }

  @Override
  protected CompletableFuture<Reply> read(RecordKey key) {
    return submit((table, sql) -> Optional.of(table.read(sql, key)));
  }

  @Override
  protected CompletableFuture<Reply> write(RecordKey key, @Nullable String expected, Write write) {
    return submit(writing(key, expected, write));
  }

  @Override
  protected CompletableFuture<Reply> delete(RecordKey key, String expected) {
    return submit((table, sql) -> table.tryDelete(sql, key, expected));
  }

  @Override
  protected CompletableFuture<List<StoredRecord>> page(Query query) {
    return submit((table, sql) -> Optional.of(table.list(sql, query)));
  }

  @Override
  protected CompletableFuture<List<Cursor>> pageOfPositions(Query query) {
    return submit((table, sql) -> Optional.of(table.positions(sql, query)));
  }
}
