package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.turn.Party;
import dev.agentresilience.turn.TurnQueue;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Resilience4j's bulkhead behind a bounded queue of turns in which no thread has to wait. */
public final class BulkheadPermits {

  /** Ends the wait of a call whose permit has gone to another; see {@link #offerDuring}. */
  public static final class TakenOver extends RuntimeException {
    private static final long serialVersionUID = 1;

    private TakenOver() {
      super(null, null, false, false);
    }
  }

  private final Bulkhead bulkhead;
  private final Timekeeper time;
  private final int maxQueued;
  private final long maxWaitNanos;
  private final TurnQueue<CompletableFuture<Boolean>> queue = new TurnQueue<>();
  private final TurnQueue<CompletableFuture<?>> offers = new TurnQueue<>();
  private volatile int queued;

  BulkheadPermits(
      String name,
      DomainSettings.BulkheadSettings settings,
      Timekeeper time,
      BulkheadRegistry registry) {
    this.time = time;
    maxQueued = settings.maxQueued();
    maxWaitNanos = Timekeeper.nanosOf(settings.maxWait());
    bulkhead =
        registry.bulkhead(
            name,
            BulkheadConfig.custom()
                .maxConcurrentCalls(settings.maxConcurrent())
                .maxWaitDuration(Duration.ZERO)
                .fairCallHandlingStrategyEnabled(false)
                .build());
  }

  /** Takes a permit if one is free and nobody waits for it. */
  public boolean tryTake() {
    return queued == 0 && take();
  }

  /**
   * Lets a party that has fewer take over the caller's permit for as long as the caller waits for
   * something else. That wait then fails with {@link TakenOver}.
   */
  public void offerDuring(Party party, CompletableFuture<?> wait) {
    if (!wait.isDone()) {
      synchronized (this) {
        offers.add(party, wait);
      }
      wait.whenComplete((value, failure) -> withdrawOffer(wait));
    }
  }

  /** Takes a permit that is on offer from a party with more than its share of those. */
  public boolean tryTakeOver(Party party) {
    for (CompletableFuture<?> wait = offerFor(party); wait != null; wait = offerFor(party)) {
      if (wait.completeExceptionally(new TakenOver())) {
        return true;
      }
    }
    return false;
  }

  private synchronized @Nullable CompletableFuture<?> offerFor(Party party) {
    CompletableFuture<?> wait = offers.yieldingTo(party);
    if (wait != null) {
      offers.remove(wait);
    }
    return wait;
  }

  private synchronized void withdrawOffer(CompletableFuture<?> wait) {
    offers.remove(wait);
  }

  /**
   * Queues for a permit. The answer is false where the wait ran out, or the queue is full and the
   * party has its share of it. Cancelling the answer leaves the queue.
   *
   * @param again whether the caller's permit was taken over, which puts it first in its party
   */
  public CompletableFuture<Boolean> queue(Party party, long callersLimitNanos, boolean again) {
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

  public void release() {
    bulkhead.onComplete();
    if (queued > 0) {
      handOut();
    }
  }

  private void handOut() {
    for (CompletableFuture<Boolean> next = nextWithPermit();
        next != null;
        next = nextWithPermit()) {
      if (!next.complete(true)) {
        bulkhead.onComplete();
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

  /** Resilience4j refuses an interrupted thread, which here may be handing a permit to another. */
  private boolean take() {
    boolean interrupted = Thread.interrupted();
    boolean taken = bulkhead.tryAcquirePermission();
    while (!taken && Thread.interrupted()) {
      interrupted = true;
      taken = bulkhead.tryAcquirePermission();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return taken;
  }

  public int available() {
    return bulkhead.getMetrics().getAvailableConcurrentCalls();
  }

  public int queued() {
    return queued;
  }
}
