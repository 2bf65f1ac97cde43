package dev.agentresilience.domain;

import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.turn.Party;
import dev.agentresilience.turn.TurnQueue;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A domain's permits, which Resilience4j's bulkhead counts. */
public final class BulkheadPermits extends PermitQueue {

  /** Ends the wait of a call whose permit has gone to another; see {@link #offerDuring}. */
  public static final class TakenOver extends RuntimeException {
    private static final long serialVersionUID = 1;

    private TakenOver() {
      super(null, null, false, false);
    }
  }

  private final Bulkhead bulkhead;
  private final TurnQueue<CompletableFuture<?>> offers = new TurnQueue<>();

  BulkheadPermits(
      String name,
      DomainSettings.BulkheadSettings settings,
      Timekeeper time,
      BulkheadRegistry registry) {
    super(settings, time);
    bulkhead =
        registry.bulkhead(
            name,
            BulkheadConfig.custom()
                .maxConcurrentCalls(settings.maxConcurrent())
                .maxWaitDuration(Duration.ZERO)
                .fairCallHandlingStrategyEnabled(false)
                .build());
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

  @Override
  protected void giveBack() {
    bulkhead.onComplete();
  }

  /** Resilience4j refuses an interrupted thread, which here may be handing a permit to another. */
  @Override
  protected boolean take() {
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
}
