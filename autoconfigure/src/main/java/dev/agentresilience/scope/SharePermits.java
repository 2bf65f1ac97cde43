package dev.agentresilience.scope;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.domain.DomainSettings.BulkheadSettings;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.turn.Party;
import dev.agentresilience.turn.TurnQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that one tenant has in a domain at once. Resilience4j's bulkhead would not do,
 * because lowering its limit for a new plan blocks.
 */
public final class SharePermits {
  private final BulkheadSettings settings;
  private final Timekeeper time;
  private @Nullable TurnQueue<CompletableFuture<Boolean>> queue;
  private int limit;
  private int taken;

  SharePermits(BulkheadSettings settings, Timekeeper time) {
    this.settings = settings;
    this.time = time;
    limit = settings.maxConcurrent();
  }

  /** Attempts above a lower limit run to their end. Null means the domain's own limit. */
  void changeLimit(@Nullable Integer most) {
    synchronized (this) {
      limit = most == null ? settings.maxConcurrent() : most;
    }
    handOut();
  }

  /** Takes a permit if one is free and nobody waits for it. */
  public synchronized boolean tryTake() {
    if (taken >= limit || (queue != null && queue.size() > 0)) {
      return false;
    }
    taken++;
    return true;
  }

  /** The answer is false where the queue is full or the wait ran out. Cancelling it leaves. */
  public CompletableFuture<Boolean> queue(Party party, long callersLimitNanos) {
    CompletableFuture<Boolean> place = new CompletableFuture<>();
    synchronized (this) {
      queue = queue == null ? new TurnQueue<>() : queue;
      if (settings.maxWait().isZero() || queue.size() >= settings.maxQueued()) {
        return completedFuture(false);
      }
      queue.add(party, place);
    }
    long wait = Math.min(Timekeeper.nanosOf(settings.maxWait()), callersLimitNanos);
    Future<?> timer = time.schedule(wait, () -> place.complete(false));
    place.whenComplete(
        (given, cancelled) -> {
          timer.cancel(false);
          leave(place);
        });
    // A permit may have come back between the caller's try and its joining the queue.
    handOut();
    return place;
  }

  public void release() {
    giveBack();
    handOut();
  }

  private void handOut() {
    for (CompletableFuture<Boolean> next = nextWithPermit();
        next != null;
        next = nextWithPermit()) {
      if (!next.complete(true)) {
        giveBack();
      }
    }
  }

  private synchronized @Nullable CompletableFuture<Boolean> nextWithPermit() {
    CompletableFuture<Boolean> first = queue == null || taken >= limit ? null : queue.first();
    if (queue != null && first != null) {
      queue.serve(first);
      taken++;
    }
    return first;
  }

  private synchronized void leave(CompletableFuture<Boolean> place) {
    if (queue != null) {
      queue.remove(place);
    }
  }

  private synchronized void giveBack() {
    taken--;
  }

  synchronized boolean isIdle() {
    return taken == 0;
  }
}
