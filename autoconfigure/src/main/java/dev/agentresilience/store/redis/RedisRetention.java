package dev.agentresilience.store.redis;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Removes expired records, since a key that Redis expires is one that it may also evict. It
 * bypasses the store's breaker, because a full Redis counts as down and only this makes room in it.
 *
 * <p>It also takes Redis's expiry off the keys that an earlier release wrote, where they are in
 * danger. It looks for them again and again, since that release may still be running.
 */
final class RedisRetention implements AutoCloseable {
  static final Duration SWEEP_INTERVAL = Duration.ofSeconds(5);

  private static final Log log = LogFactory.getLog(RedisRetention.class);
  private static final Script EXPIRE =
      Script.load(RedisRetention.class, "records.lua", "expire.lua");
  private static final Script SCAN = Script.load(RedisRetention.class, "scan.lua");

  /** Keeps a script to about a millisecond. */
  private static final String BATCH = "250";

  /** Start-up does not wait for the rest of a scan whose first pages hold no such key. */
  private static final int SAMPLE_PAGES = 16;

  private static final long LONGEST_SCAN_INTERVAL = TimeUnit.HOURS.toNanos(1);

  private final RedisDriver driver;
  private final RedisKeys keys;
  private final RedisProbe probe;
  private final Timekeeper time;
  private final ExecutorService thread = ThreadPools.fixed("agent-store-retention-", 1, 1);
  private final CompletableFuture<Boolean> firstRound = new CompletableFuture<>();
  private final PeriodicJob rounds;
  private volatile boolean closed;

  private long scanInterval = SWEEP_INTERVAL.toNanos();
  private long scanDueAt;
  private boolean warned;

  RedisRetention(RedisDriver driver, RedisKeys keys, RedisProbe probe, Timekeeper time) {
    this.driver = driver;
    this.keys = keys;
    this.probe = probe;
    this.time = time;
    scanDueAt = time.nanos();
    rounds =
        PeriodicJob.ofAsync(
            time, SWEEP_INTERVAL, () -> CompletableFuture.runAsync(this::round, thread));
  }

  /** Begins its rounds unless it has. The future tells when start-up need wait no longer. */
  CompletableFuture<Boolean> start() {
    rounds.start();
    return firstRound.copy();
  }

  private void round() {
    try {
      removeExpired();
      if (probe.eviction() != Eviction.NONE && time.nanos() - scanDueAt >= 0) {
        boolean found = protectExpiringKeys();
        scanInterval =
            found ? SWEEP_INTERVAL.toNanos() : Math.min(2 * scanInterval, LONGEST_SCAN_INTERVAL);
        scanDueAt = time.nanos() + scanInterval;
      }
    } catch (Exception failure) {
      report(failure);
    }
    firstRound.complete(true);
  }

  /**
   * The store's breaker logs outages, but not a command that only this class needs and an ACL
   * forbids.
   */
  private void report(Exception failure) {
    if (!warned && StoreFailures.redisRefusedWith("ERR", failure)) {
      warned = true;
      log.warn("Redis refuses to tidy the store's records: " + failure.getMessage());
    }
    log.debug("Expired records were not removed", failure);
  }

  private void removeExpired() throws Exception {
    List<Integer> shards = IntStream.range(0, RedisKeys.SHARDS).boxed().toList();
    List<List<Object>> due =
        driver.evalAll(shards.stream().map(shard -> expire(shard, List.of())).toList());
    for (int shard : shards) {
      String start = keys.start(shard);
      List<Object> members = due.get(shard);
      while (!members.isEmpty() && !closed) {
        members = run(expire(shard, members.stream().map(member -> start + member).toList()));
      }
    }
  }

  /** Says whether there were any. */
  private boolean protectExpiringKeys() throws Exception {
    boolean found = false;
    int pages = 0;
    boolean eachShard = probe.mayBeCluster();
    for (int shard = 0; shard < (eachShard ? RedisKeys.SHARDS : 1); shard++) {
      String pattern = keys.unlistedPattern(eachShard ? Integer.toString(shard) : "*");
      String cursor = "0";
      do {
        List<Object> reply =
            run(
                new RedisCommand(
                    SCAN, List.of(keys.probe(shard)), List.of(cursor, pattern, BATCH)));
        cursor = (String) reply.get(0);
        if (reply.size() > 1) {
          found = true;
          protect(reply.stream().skip(1).map(String.class::cast).toList());
        }
        if (!found && ++pages == SAMPLE_PAGES) {
          firstRound.complete(true);
        }
      } while (!cursor.equals("0") && !closed);
    }
    return found;
  }

  private void protect(List<String> expiring) throws Exception {
    List<RedisCommand> commands = new ArrayList<>();
    for (int shard = 0; shard < RedisKeys.SHARDS; shard++) {
      String start = keys.start(shard);
      List<String> ofShard = expiring.stream().filter(key -> key.startsWith(start)).toList();
      if (!ofShard.isEmpty()) {
        commands.add(expire(shard, ofShard));
      }
    }
    driver.evalAll(commands);
  }

  private RedisCommand expire(int shard, List<String> records) {
    List<String> named = new ArrayList<>(List.of(keys.retention(shard)));
    named.addAll(records);
    return new RedisCommand(EXPIRE, named, List.of(keys.start(shard), BATCH));
  }

  private List<Object> run(RedisCommand command) throws Exception {
    return driver.evalAll(List.of(command)).get(0);
  }

  @Override
  public void close() {
    closed = true;
    rounds.stop();
    thread.shutdown();
  }
}
