package dev.agentresilience.domain;

import dev.agentresilience.store.RecordStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A store that does nothing until the pauses have been read. A process that starts during an outage
 * would otherwise run paused effects and tasks between the store's return and its next poll.
 */
record RecordsAfterPauses(RecordStore store, Pauses pauses) implements RecordStore {

  private <T> CompletableFuture<T> afterPauses(Supplier<CompletableFuture<T>> operation) {
    return pauses.haveBeenRead()
        ? operation.get()
        : pauses.firstReading().thenCompose(read -> operation.get());
  }

  @Override
  public CompletableFuture<Long> now() {
    return afterPauses(store::now);
  }

  @Override
  public CompletableFuture<Reply> get(RecordKey key) {
    return afterPauses(() -> store.get(key));
  }

  @Override
  public CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return afterPauses(() -> store.putIfAbsent(key, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndSet(RecordKey key, String expected, Write write) {
    return afterPauses(() -> store.compareAndSet(key, expected, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndDelete(RecordKey key, String expected) {
    return afterPauses(() -> store.compareAndDelete(key, expected));
  }

  @Override
  public CompletableFuture<Added> add(Addition addition) {
    return afterPauses(() -> store.add(addition));
  }

  @Override
  public CompletableFuture<List<StoredRecord>> list(Query query) {
    return afterPauses(() -> store.list(query));
  }

  @Override
  public CompletableFuture<List<Cursor>> positions(Query query) {
    return afterPauses(() -> store.positions(query));
  }
}
