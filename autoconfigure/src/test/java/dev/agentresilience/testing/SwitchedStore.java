package dev.agentresilience.testing;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A store that a test can switch off, and that counts its round trips. */
public final class SwitchedStore implements RecordStore {
  private final RecordStore real;
  private final AtomicInteger roundTrips = new AtomicInteger();
  private volatile int lastAnswered = Integer.MAX_VALUE;

  public SwitchedStore(RecordStore real) {
    this.real = real;
  }

  public void down(boolean down) {
    lastAnswered = down ? 0 : Integer.MAX_VALUE;
  }

  /** It answers this many more round trips and then no other, as for a process that has died. */
  public void downAfter(int answered) {
    lastAnswered = roundTrips.get() + answered;
  }

  public int roundTrips() {
    return roundTrips.get();
  }

  private <T> CompletableFuture<T> send(Supplier<CompletableFuture<T>> operation) {
    return roundTrips.incrementAndGet() > lastAnswered
        ? failedFuture(new StoreUnavailableException("down", null, false))
        : operation.get();
  }

  @Override
  public CompletableFuture<Long> now() {
    return send(real::now);
  }

  @Override
  public CompletableFuture<Reply> get(RecordKey key) {
    return send(() -> real.get(key));
  }

  @Override
  public CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return send(() -> real.putIfAbsent(key, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndSet(RecordKey key, String expected, Write write) {
    return send(() -> real.compareAndSet(key, expected, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndDelete(RecordKey key, String expected) {
    return send(() -> real.compareAndDelete(key, expected));
  }

  @Override
  public CompletableFuture<Added> add(Addition addition) {
    return send(() -> real.add(addition));
  }

  @Override
  public CompletableFuture<List<StoredRecord>> list(Query query) {
    return send(() -> real.list(query));
  }
}
