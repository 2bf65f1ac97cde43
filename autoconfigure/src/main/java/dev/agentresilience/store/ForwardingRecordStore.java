package dev.agentresilience.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Passes every operation to another store through one method. */
public abstract class ForwardingRecordStore implements RecordStore {
  private final RecordStore store;

  protected ForwardingRecordStore(RecordStore store) {
    this.store = store;
  }

  protected abstract <T> CompletableFuture<T> forward(Supplier<CompletableFuture<T>> operation);

  @Override
  public final CompletableFuture<Long> now() {
    return forward(store::now);
  }

  @Override
  public final CompletableFuture<Reply> get(RecordKey key) {
    return forward(() -> store.get(key));
  }

  @Override
  public final CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return forward(() -> store.putIfAbsent(key, write));
  }

  @Override
  public final CompletableFuture<Reply> compareAndSet(RecordKey key, String expected, Write write) {
    return forward(() -> store.compareAndSet(key, expected, write));
  }

  @Override
  public final CompletableFuture<Reply> compareAndDelete(RecordKey key, String expected) {
    return forward(() -> store.compareAndDelete(key, expected));
  }

  @Override
  public final CompletableFuture<Added> add(Addition addition) {
    return forward(() -> store.add(addition));
  }

  @Override
  public final CompletableFuture<List<StoredRecord>> list(Query query) {
    return forward(() -> store.list(query));
  }

  @Override
  public final CompletableFuture<List<Cursor>> positions(Query query) {
    return forward(() -> store.positions(query));
  }
}
