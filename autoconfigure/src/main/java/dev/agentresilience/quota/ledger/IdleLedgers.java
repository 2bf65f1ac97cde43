package dev.agentresilience.quota.ledger;

import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Deletes idle tenants' keys from a Redis that may evict. They have no expiry there, since an
 * eviction would reset a limit. Their list is in Redis, so any process deletes those of a dead one.
 */
public final class IdleLedgers {
  private static final Script LIST = Script.load(IdleLedgers.class, "idle-list.lua");
  private static final Script DELETE = Script.load(IdleLedgers.class, "idle-delete.lua");
  private static final Duration SWEEP_GAP = Duration.ofSeconds(10);
  private static final int BATCH = 100;

  /** A key in use is listed anew after half of this, so it is never off the list. */
  private static final long LISTED_FOR = Micros.MINUTE;

  private final RedisScripts scripts;
  private final Timekeeper time;
  private final List<String> list;
  private final PeriodicJob sweeps;

  public IdleLedgers(RedisScripts scripts, Timekeeper time) {
    this.scripts = scripts;
    this.time = time;
    list = List.of(scripts.keyPrefix() + ":quota-fleet:v1:{fleet}:scoped");
    sweeps = PeriodicJob.withOwnWaits(time, SWEEP_GAP, this::sweep);
  }

  /** The same ledger, whose key is kept on the list. */
  public Ledger listing(String name, Ledger ledger) {
    sweeps.startAfter(SWEEP_GAP);
    return new Ledger() {
      private volatile long listedAt = Micros.LONG_AGO;

      @Override
      public CompletableFuture<LedgerDecision> exchange(LedgerRequest request) {
        if (scripts.mayEvictExpiringKeys() && Micros.now(time) - listedAt >= LISTED_FOR / 2) {
          listedAt = Micros.now(time);
          listFor(name, LISTED_FOR / Micros.MILLISECOND)
              .exceptionally(
                  unreachable -> {
                    listedAt = Micros.LONG_AGO;
                    return List.of();
                  });
        }
        return ledger.exchange(request);
      }
    };
  }

  private CompletableFuture<List<Object>> listFor(String name, long millis) {
    return scripts.run(LIST, list, List.of(name, Long.toString(millis)));
  }

  private CompletableFuture<Duration> sweep() {
    return scripts
        .run(LIST, list, List.of(Integer.toString(BATCH)))
        .thenCompose(
            due ->
                CompletableFuture.allOf(
                        due.stream()
                            .map(name -> deleteIfIdle((String) name))
                            .toArray(CompletableFuture<?>[]::new))
                    .thenApply(done -> due.size() < BATCH ? SWEEP_GAP : Duration.ZERO));
  }

  private CompletableFuture<?> deleteIfIdle(String name) {
    return scripts
        .run(DELETE, List.of(RedisLedger.keyOf(scripts, name)), List.of())
        .thenCompose(left -> listFor(name, (Long) left.get(0)));
  }

  public void stop() {
    sweeps.stop();
  }
}
