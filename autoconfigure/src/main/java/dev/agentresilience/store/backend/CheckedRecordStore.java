package dev.agentresilience.store.backend;

import static dev.agentresilience.store.backend.RecordRules.checked;
import static dev.agentresilience.store.backend.RecordRules.checkedRevision;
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

  protected abstract CompletableFuture<Added> addToTotals(Addition addition);

  protected abstract CompletableFuture<List<StoredRecord>> page(Query query);

  protected abstract CompletableFuture<List<Cursor>> pageOfPositions(Query query);

  @Override
  public final CompletableFuture<Long> now() {
    return neverThrowing(this::readClock);
  }

  @Override
  public final CompletableFuture<Reply> get(RecordKey key) {
    return neverThrowing(() -> read(checked(key)));
  }

  @Override
  public final CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return neverThrowing(() -> write(checked(key), null, checked(write)));
  }

  @Override
  public final CompletableFuture<Reply> compareAndSet(
      RecordKey key, String expectedRevision, Write write) {
    return neverThrowing(
        () -> write(checked(key), checkedRevision(expectedRevision), checked(write)));
  }

  @Override
  public final CompletableFuture<Reply> compareAndDelete(RecordKey key, String expectedRevision) {
    return neverThrowing(() -> delete(checked(key), checkedRevision(expectedRevision)));
  }

  @Override
  public final CompletableFuture<Added> add(Addition addition) {
    return neverThrowing(() -> addToTotals(checked(addition)));
  }

  @Override
  public final CompletableFuture<List<StoredRecord>> list(Query query) {
    return neverThrowing(() -> page(checked(query)));
  }

  @Override
  public final CompletableFuture<List<Cursor>> positions(Query query) {
    return neverThrowing(() -> pageOfPositions(checked(query)));
  }

  private static <T> CompletableFuture<T> neverThrowing(Supplier<CompletableFuture<T>> operation) {
    try {
      return operation.get();
    } catch (RuntimeException refused) {
      return failedFuture(refused);
    }
  }
}
