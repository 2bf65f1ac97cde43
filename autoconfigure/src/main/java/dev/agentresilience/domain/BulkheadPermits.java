package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.Timekeeper;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Resilience4j's bulkhead behind a bounded first-come queue in which no thread has to wait. */
public final class BulkheadPermits {
  private final Bulkhead bulkhead;
  private final Timekeeper time;
  private final int maxQueued;
  private final long maxWaitNanos;
  private final Set<CompletableFuture<Boolean>> queue = new LinkedHashSet<>();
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
   * Queues for a permit. The answer is false where the queue is full or the wait ran out, and
   * cancelling it leaves the queue.
   */
  public CompletableFuture<Boolean> queue(long callersLimitNanos) {
    CompletableFuture<Boolean> place = new CompletableFuture<>();
    synchronized (this) {
      if (maxWaitNanos == 0 || queue.size() >= maxQueued) {
        return completedFuture(false);
      }
      queue.add(place);
      queued = queue.size();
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
    if (queue.isEmpty() || !take()) {
      return null;
    }
    CompletableFuture<Boolean> first = queue.iterator().next();
    leave(first);
    return first;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // A place is equal only to itself.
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
