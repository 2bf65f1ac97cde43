package dev.agentresilience.call.threads;

import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Releases waiting calls, and gives running ones their grace period. */
public final class Shutdown {
  private static final Log log = LogFactory.getLog(Shutdown.class);
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private final Timekeeper time;
  private final IntSupplier underWay;
  private final Set<CompletableFuture<?>> waits = ConcurrentHashMap.newKeySet();
  private volatile boolean begun;

  public Shutdown(Timekeeper time, IntSupplier underWay) {
    this.time = time;
    this.underWay = underWay;
  }

  public boolean hasBegun() {
    return begun;
  }

  /** Returns when nothing is running or left to write, or when the grace period is over. */
  public void drain(Duration grace) {
    begun = true;
    waits.forEach(wait -> wait.cancel(false));
    long end = time.nanos() + Timekeeper.nanosOf(grace);
    while (underWay() > 0 && time.nanos() < end) {
      time.sleep(POLL_NANOS).join();
    }
    int left = underWay();
    if (left > 0) {
      log.warn(
          "shutdown.grace is over with "
              + left
              + " attempts or records unfinished. The outcome of an effect among them will be unknown.");
    }
  }

  /** Accepts calls again, as when a stopped context is started. */
  public void reopen() {
    begun = false;
  }

  /** The bodies that are running and the claims that have something to write. */
  public int underWay() {
    return underWay.getAsInt();
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A wait is equal only to itself.
  public void cancelAtShutdown(CompletableFuture<?> wait) {
    waits.add(wait);
    wait.whenComplete((value, failure) -> waits.remove(wait));
    if (begun) {
      wait.cancel(false);
    }
  }
}
