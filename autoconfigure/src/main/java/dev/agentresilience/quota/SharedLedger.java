package dev.agentresilience.quota;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.quota.Exchange.Demand;
import dev.agentresilience.time.Timekeeper;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Counts in Redis, and falls back to this process's share of each limit. Use is carried over in
 * both directions, so that neither change frees a second period's worth.
 */
final class SharedLedger implements Ledger {

  private final RedisLedger redis;
  private final RedisFleet fleet;
  private final List<Limit> limits;
  private final Timekeeper time;
  private final LocalLedger own;
  private final List<Long> nothing;
  private @Nullable LocalLedger unreported;
  private @Nullable Decision lastShared;

  SharedLedger(RedisLedger redis, RedisFleet fleet, List<Limit> limits, Timekeeper time) {
    this.redis = redis;
    this.fleet = fleet;
    this.limits = limits;
    this.time = time;
    this.own = new LocalLedger(limits, time);
    this.nothing = Collections.nCopies(limits.size(), 0L);
  }

  @Override
  public CompletableFuture<Decision> exchange(Exchange exchange) {
    if (!fleet.isReachable()) {
      return completedFuture(decideAlone(exchange));
    }
    long now = Micros.now(time);
    return redis
        .exchange(exchange, unreported == null ? nothing : unreported.used(now), own.used(now))
        .handle(
            (decision, failure) -> {
              if (failure != null) {
                fleet.failed(failure);
                return decideAlone(exchange);
              }
              unreported = null;
              lastShared = decision;
              copy(exchange, decision, own);
              return decision;
            });
  }

  private Decision decideAlone(Exchange exchange) {
    int processes = fleet.processes();
    if (lastShared != null) {
      own.assumeShareOf(lastShared.used(), lastShared.stamp().local(), processes);
      lastShared = null;
    }
    Decision decision = own.decide(exchange, processes);
    if (unreported == null) {
      unreported = new LocalLedger(limits, time);
    }
    copy(exchange, decision, unreported);
    return decision;
  }

  private static void copy(Exchange exchange, Decision decision, LocalLedger to) {
    long at = decision.stamp().local();
    to.correct(exchange.corrections(), at, 1);
    for (Demand demand : exchange.demands().subList(0, decision.admitted())) {
      to.count(demand.cost(), at, 1);
    }
  }
}
