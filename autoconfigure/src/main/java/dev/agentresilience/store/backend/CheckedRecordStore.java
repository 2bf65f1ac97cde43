package dev.agentresilience.store.backend;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.RecordStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Refuses malformed keys before a back end builds its own keys from them, and never throws. */
public abstract class CheckedRecordStore implements RecordStore {

  protected abstract CompletableFuture<Long> readClock();

  protected abstract CompletableFuture<Reply> read(RecordKey key);

  /** With no expected revision, the record must be absent. */
  protected abstract CompletableFuture<Reply> write(
      RecordKey key, @Nullable String expected, Write write);

  protected abstract CompletableFuture<Reply> delete(RecordKey key, String expected);

  protected abstract CompletableFuture<List<StoredRecord>> page(Query query);

  protected abstract CompletableFuture<List<Cursor>> pageOfPositions(Query query);

  @Override
  public final CompletableFuture<Long> now() {
    return neverThrowing(this::readClock);
  }

  @Override
  public final CompletableFuture<Reply> get(RecordKey key) {
    return neverThrowing(
        () -> {
          RecordRules.check(key);
          return read(key);
        });
  }

  @Override
  public final CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return neverThrowing(
        () -> {
          RecordRules.check(key);
          RecordRules.check(write);
          return write(key, null, write);
        });
  }

  @Override
  public final CompletableFuture<Reply> compareAndSet(
      RecordKey key, String expectedRevision, Write write) {
    return neverThrowing(
        () -> {
          RecordRules.check(key);
          RecordRules.checkRevision(expectedRevision);
          RecordRules.check(write);
          return write(key, expectedRevision, write);
        });
  }

  @Override
  public final CompletableFuture<Reply> compareAndDelete(RecordKey key, String expectedRevision) {
    return neverThrowing(
        () -> {
          RecordRules.check(key);
          RecordRules.checkRevision(expectedRevision);
          return delete(key, expectedRevision);
        });
  }

  @Override
  public final CompletableFuture<List<StoredRecord>> list(Query query) {
    return neverThrowing(
        () -> {
          RecordRules.check(query);
          return page(query);
        });
  }

  @Override
  public final CompletableFuture<List<Cursor>> positions(Query query) {
    return neverThrowing(
        () -> {
          RecordRules.check(query);
          return pageOfPositions(query);
        });
  }

  private static <T> CompletableFuture<T> neverThrowing(Supplier<CompletableFuture<T>> operation) {
    try {
      return operation.get();
    } catch (RuntimeException refused) {
      return failedFuture(refused);
    }
  }
}
