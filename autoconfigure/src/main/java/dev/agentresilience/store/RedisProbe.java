package dev.agentresilience.store;

import dev.agentresilience.store.RedisScripts.Script;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether Redis takes writes, and whether it may evict them.
 *
 * <p>While all is well a probe is a {@code PING}. The full check is an {@code EVAL} on a key that
 * ends in {@code :probe}; a Cluster always gets that, once a shard, to reach every node in use.
 */
final class RedisProbe implements StoreGate.Probe {

  private static final Log log = LogFactory.getLog(RedisProbe.class);
  private static final Script CHECK = Script.load(RedisProbe.class, "probe.lua");
  private static final int PINGS_BETWEEN_CHECKS = 30;

  private final RedisDriver driver;
  private final RedisKeys keys;
  private volatile boolean cluster = true;
  private volatile boolean holdsRecords;
  private volatile @Nullable String evictionWarning;
  private boolean warned;
  private int pings;

  RedisProbe(RedisDriver driver, RedisKeys keys) {
    this.driver = driver;
    this.keys = keys;
  }

  @Override
  public void run(boolean inDoubt) throws Exception {
    try {
      cluster = driver.connect();
      if (inDoubt || cluster || ++pings > PINGS_BETWEEN_CHECKS) {
        pings = 0;
        check();
      } else {
        driver.ping();
      }
    } catch (Exception failure) {
      driver.disconnect();
      throw failure;
    }
    warnOnce();
  }

  private void check() throws Exception {
    List<RedisCommand> checks =
        IntStream.range(0, cluster ? RedisKeys.SHARDS : 1)
            .mapToObj(shard -> new RedisCommand(CHECK, List.of(keys.probe(shard)), List.of()))
            .toList();
    evictionWarning =
        driver.evalAll(checks).stream()
            .flatMap(List::stream)
            .findFirst()
            .map(
                policy ->
                    "Redis has a maxmemory and the policy "
                        + policy
                        + ", so it may drop a record early, and that record's effect may then run again."
                        + " Set maxmemory-policy to noeviction.")
            .orElse(null);
  }

  private void warnOnce() {
    String warning = evictionWarning();
    if (warning != null && !warned) {
      log.warn(warning);
    }
    warned = warning != null;
  }

  /** Eviction is worth a warning only to an application that keeps records here. */
  void holdsRecords() {
    holdsRecords = true;
  }

  @Nullable String evictionWarning() {
    return holdsRecords ? evictionWarning : null;
  }

  /** True until the first connection shows otherwise. */
  boolean mayBeCluster() {
    return cluster;
  }
}
