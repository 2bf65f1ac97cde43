package dev.agentresilience.testing;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.ForwardingRecordStore;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A store that a test can switch off, and that counts its round trips. */
public final class SwitchedStore extends ForwardingRecordStore {
  private final AtomicInteger roundTrips = new AtomicInteger();
  private volatile int lastAnswered = Integer.MAX_VALUE;

  public SwitchedStore(RecordStore real) {
    super(real);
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

  @Override
  protected <T> CompletableFuture<T> forward(Supplier<CompletableFuture<T>> operation) {
    return roundTrips.incrementAndGet() > lastAnswered
        ? failedFuture(new StoreUnavailableException("down", null, false))
        : operation.get();
  }
}
