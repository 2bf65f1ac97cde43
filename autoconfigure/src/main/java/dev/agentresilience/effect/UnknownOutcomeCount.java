package dev.agentresilience.effect;

import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** How many outcomes are unknown, for health and metrics, which never wait on the store. */
public final class UnknownOutcomeCount {
  /** Counting stops here, so that a poll stays cheap. */
  public static final int MOST = 100;

  private static final Log log = LogFactory.getLog(UnknownOutcomeCount.class);
  private static final Duration POLL_GAP = Duration.ofSeconds(5);

  private final EffectRecords records;

  private final AtomicBoolean counting = new AtomicBoolean();
  private final PeriodicJob polling;
  private int count;
  private long localChanges;

  private volatile Runnable listener = () -> {};

  UnknownOutcomeCount(EffectRecords records, Timekeeper time) {
    this.records = records;
    polling = PeriodicJob.ofAsync(time, POLL_GAP, this::recount);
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
    polling.start();
  }

  /** Sets who hears that the list of unknown outcomes may have changed. It must not block. */
  public void onChange(Runnable listener) {
    this.listener = listener;
  }

  public void stop() {
    polling.stop();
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
    return records
        .unknown()
        .positions(MOST)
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
