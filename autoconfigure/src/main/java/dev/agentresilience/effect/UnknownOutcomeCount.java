package dev.agentresilience.effect;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** How many outcomes are unknown, for health and metrics, which never wait on the store. */
public final class UnknownOutcomeCount {
  /** Counting stops here, so that a poll stays cheap. */
  public static final int MOST = 100;

  private static final Log log = LogFactory.getLog(UnknownOutcomeCount.class);
  private static final long POLL_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final RecordStore store;
  private final Timekeeper time;
  private final AtomicBoolean counting = new AtomicBoolean();
  private final AtomicBoolean polling = new AtomicBoolean();
  private int count;
  private long localChanges;
  private volatile boolean stopped;
  private volatile Runnable listener = () -> {};

  UnknownOutcomeCount(RecordStore store, Timekeeper time) {
    this.store = store;
    this.time = time;
  }

  /** The last count. Asking starts the next one, so it stays fresh also where polling is off. */
  public int get() {
    if (counting.compareAndSet(false, true)) {
      recount().whenComplete((counted, unreachable) -> counting.set(false));
    }
    synchronized (this) {
      return count;
    }
  }

  /** Finds what other processes, and dead ones, have left. */
  public void startPolling() {
    if (polling.compareAndSet(false, true)) {
      poll();
    }
  }

  private void poll() {
    if (!stopped) {
      recount().whenComplete((counted, unreachable) -> time.schedule(POLL_NANOS, this::poll));
    }
  }

  /** Sets who hears that the list of unknown outcomes may have changed. It must not block. */
  public void onChange(Runnable listener) {
    this.listener = listener;
  }

  public void stop() {
    stopped = true;
  }

  synchronized void atLeastOne() {
    localChanges++;
    count = Math.max(count, 1);
    listener.run();
  }

  /** A count that began before a local change must not undo it. */
  synchronized void outdate() {
    localChanges++;
    listener.run();
  }

  CompletableFuture<?> recount() {
    long changesBefore;
    synchronized (this) {
      changesBefore = localChanges;
    }
    return store
        .positions(new Query(EffectRecord.KIND, EffectRecord.UNSETTLED, null, true, null, MOST))
        .thenAccept(found -> counted(found.size(), changesBefore));
  }

  private synchronized void counted(int found, long changesBefore) {
    if (changesBefore == localChanges) {
      if (count == 0 && found > 0) {
        log.warn(
            "The outcome of an effect is unknown. The Outcomes bean and the agentresilience endpoint list it.");
      }
      if (count != found) {
        count = found;
        listener.run();
      }
    }
  }
}
