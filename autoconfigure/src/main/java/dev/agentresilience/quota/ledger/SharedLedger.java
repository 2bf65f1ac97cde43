package dev.agentresilience.quota.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.Timekeeper;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Counts in Redis, and falls back to this process's share of each limit. Use is carried over in
 * both directions, so that neither change frees a second period's worth.
 */
public final class SharedLedger implements Ledger {

  private final RedisLedger redis;
  private final RedisQuotaPeers peers;
  private final List<Limit> limits;
  private final Timekeeper time;
  private final LocalLedger own;
  private final List<Long> nothing;
  private @Nullable LocalLedger unreported;
  private @Nullable LedgerDecision lastShared;

  public SharedLedger(
      RedisLedger redis, RedisQuotaPeers peers, List<Limit> limits, Timekeeper time) {
    this.redis = redis;
    this.peers = peers;
    this.limits = limits;
    this.time = time;
    this.own = new LocalLedger(limits, time);
    this.nothing = Collections.nCopies(limits.size(), 0L);
  }

  @Override
  public CompletableFuture<LedgerDecision> exchange(LedgerRequest request) {
    if (!peers.isReachable()) {
      return completedFuture(decideAlone(request));
    }
    long now = Micros.now(time);
    return redis
        .exchange(request, unreported == null ? nothing : unreported.used(now), own.used(now))
        .handle(
            (decision, failure) -> {
              if (failure != null) {
                peers.failed(failure);
                return decideAlone(request);
              }
              unreported = null;
              lastShared = decision;
              own.follow(request, decision);
              return decision;
            });
  }

  private LedgerDecision decideAlone(LedgerRequest request) {
    int processes = peers.processes();
    if (lastShared != null) {
      own.assumeShareOf(lastShared.used(), lastShared.stamp().local(), processes);
      lastShared = null;
    }
    LedgerDecision decision = own.decide(request, processes);
    if (unreported == null) {
      unreported = new LocalLedger(limits, time);
    }
    unreported.follow(request, decision);
    return decision;
  }
}
