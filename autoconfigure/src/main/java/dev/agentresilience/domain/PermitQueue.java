package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.turn.Party;
import dev.agentresilience.turn.TurnQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Permits behind a bounded queue of turns in which no thread has to wait. */
public abstract class PermitQueue {
  private final Timekeeper time;
  private final int maxQueued;
  private final long maxWaitNanos;
  private final TurnQueue<CompletableFuture<Boolean>> queue = new TurnQueue<>();
  private volatile int queued;

  protected PermitQueue(DomainSettings.BulkheadSettings settings, Timekeeper time) {
    this.time = time;
    maxQueued = settings.maxQueued();
    maxWaitNanos = Timekeeper.nanosOf(settings.maxWait());
  }

  /** Takes a permit if one is free, and never blocks. */
  protected abstract boolean take();

  protected abstract void giveBack();

  /** Takes a permit if one is free and nobody waits for it. */
  public final boolean tryTake() {
    return queued == 0 && take();
  }

  /**
   * Queues for a permit. The answer is false where the wait ran out, or the queue is full and the
   * party has its share of it. Cancelling the answer leaves the queue.
   *
   * @param again whether the caller's permit was taken over, which puts it first in its party
   */
  public final CompletableFuture<Boolean> queue(
      Party party, long callersLimitNanos, boolean again) {
    if (maxWaitNanos == 0) {
      return completedFuture(false);
    }
    CompletableFuture<Boolean> place = new CompletableFuture<>();
    CompletableFuture<Boolean> yielding = null;
    synchronized (this) {
      if (queue.size() >= maxQueued) {
        yielding = queue.yieldingTo(party);
        if (yielding == null) {
          return completedFuture(false);
        }
        queue.remove(yielding);
      }
      if (again) {
        queue.addFirst(party, place);
      } else {
        queue.add(party, place);
      }
      queued = queue.size();
    }
    if (yielding != null) {
      yielding.complete(false);
    }
    Future<?> timer =
        time.schedule(Math.min(maxWaitNanos, callersLimitNanos), () -> place.complete(false));
    place.whenComplete(
        (taken, cancelled) -> {
          timer.cancel(false);
          leave(place);
        });
    // A permit may have come back between the caller's try and its joining the queue.
    handOut();
    return place;
  }

  public final void release() {
    giveBack();
    if (queued > 0) {
      handOut();
    }
  }

  protected final void handOut() {
    for (CompletableFuture<Boolean> next = nextWithPermit();
        next != null;
        next = nextWithPermit()) {
      if (!next.complete(true)) {
        giveBack();
      }
    }
  }

  private synchronized @Nullable CompletableFuture<Boolean> nextWithPermit() {
    CompletableFuture<Boolean> first = queue.first();
    if (first == null || !take()) {
      return null;
    }
    queue.serve(first);
    queued = queue.size();
    return first;
  }

  private synchronized void leave(CompletableFuture<Boolean> place) {
    queue.remove(place);
    queued = queue.size();
  }

  public final int queued() {
    return queued;
  }
}
