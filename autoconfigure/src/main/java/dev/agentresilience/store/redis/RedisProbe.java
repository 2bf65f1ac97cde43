package dev.agentresilience.store.redis;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.store.backend.StoreBreaker;
import dev.agentresilience.store.redis.RedisScripts.Script;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether Redis takes writes, and whether it may evict them.
 *
 * <p>A probe is an {@code EVAL} on a key that ends in {@code :probe}. A Cluster gets one for each
 * shard, to reach every node in use.
 */
final class RedisProbe implements StoreBreaker.Probe {

  private static final Log log = LogFactory.getLog(RedisProbe.class);
  private static final Script CHECK = Script.load(RedisProbe.class, "probe.lua");
  private static final String POLICY_UNKNOWN =
      "Redis does not say what its maxmemory-policy is. Under an allkeys-* policy it can drop a"
          + " record, whose effect can then run again. Let this user run INFO.";

  private final RedisDriver driver;
  private final RedisKeys keys;
  private volatile boolean cluster = true;
  private volatile boolean holdsRecords;
  private volatile String policy = "noeviction";
  private boolean warned;

  RedisProbe(RedisDriver driver, RedisKeys keys) {
    this.driver = driver;
    this.keys = keys;
  }

  @Override
  public void run(boolean afterFailure) throws Exception {
    try {
      cluster = driver.connect();
      policy = worstPolicy();
    } catch (Exception failure) {
      // A full server needs its connection, over which expired records are removed.
      if (StoreUnavailableException.troubleOf(failure) != Trouble.FULL) {
        driver.disconnect();
      }
      throw failure;
    }
    checkDurable();
    if (evictionWarning() != null && !warned) {
      warned = true;
      log.warn(POLICY_UNKNOWN);
    }
  }

  private String worstPolicy() throws Exception {
    List<RedisCommand> checks =
        IntStream.range(0, cluster ? RedisKeys.SHARDS : 1)
            .mapToObj(shard -> new RedisCommand(CHECK, List.of(keys.probe(shard)), List.of()))
            .toList();
    return driver.evalAll(checks).stream()
        .map(reply -> (String) reply.get(0))
        .max(Comparator.comparing(Eviction::of))
        .orElseThrow();
  }

  /** Eviction is no outage to an application that keeps only quotas here. */
  void holdsRecords() {
    holdsRecords = true;
  }

  /** Throws if the last probe found that records can be evicted. */
  void checkDurable() {
    String problem = whyNotDurable();
    if (problem != null) {
      throw new StoreUnavailableException(Trouble.NOT_DURABLE, problem);
    }
  }

  @Nullable String whyNotDurable() {
    String found = policy;
    return holdsRecords && Eviction.of(found) == Eviction.ANY_KEY
        ? "Redis has a maxmemory and the maxmemory-policy "
            + found
            + ", so it can evict a record, which repeats an effect or loses a task."
        : null;
  }

  /** As of the last probe. */
  Eviction eviction() {
    return Eviction.of(policy);
  }

  @Nullable String evictionWarning() {
    return holdsRecords && eviction() == Eviction.UNKNOWN ? POLICY_UNKNOWN : null;
  }

  /** True until the first connection shows otherwise. */
  boolean mayBeCluster() {
    return cluster;
  }
}
