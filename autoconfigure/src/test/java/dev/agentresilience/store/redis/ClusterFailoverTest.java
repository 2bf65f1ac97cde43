package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisCluster;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterFailoverTest {
  private static final StoreSettings SETTINGS =
      TestStores.settings("app", SchemaCreation.ALWAYS, Duration.ofSeconds(1));

  @Test
  void replicatedClaimsStillHoldForBothClientsAfterAReplicaHasTakenOver() {
    try (SystemTimekeeper time = new SystemTimekeeper();
        RedisCluster cluster = RedisCluster.start(2)) {
      RedisServer primary = cluster.nodes().get(0);
      RedisServer replica = cluster.addReplicaOf(primary);
      try (Stores lettuce =
              Stores.onRedis(new RedisConnector(cluster.connectionFactory(), SETTINGS, time));
          Stores jedis =
              Stores.onRedis(
                  new RedisConnector(cluster.jedisConnectionFactory(), SETTINGS, time))) {
        assertThat(claimAll(lettuce, "old", "first")).containsOnly("first");
        assertThat(claimAll(jedis, "old", "second")).containsOnly("first");
        assertThat(primary.command("DBSIZE")).isNotEqualTo("0");

        cluster.failOver(primary, replica);

        assertThat(claimAll(lettuce, "old", "third")).containsOnly("first");
        assertThat(claimAll(jedis, "old", "third")).containsOnly("first");
        assertThat(claimAll(jedis, "new", "fourth")).containsOnly("fourth");
        assertThat(claimAll(lettuce, "new", "fifth")).containsOnly("fourth");
      }
    }
  }

  /** Claims an id in each shard, as soon as the store answers, and tells who holds them. */
  private static List<String> claimAll(Stores stores, String prefix, String owner) {
    return await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .until(
            () ->
                IntStream.range(0, RedisKeys.SHARDS)
                    .mapToObj(
                        shard -> new RecordStore.RecordKey("claim", prefix + (char) ('a' + shard)))
                    .map(key -> stores.records().putIfAbsent(key, RecordStoreContract.plain(owner)))
                    .map(reply -> reply.join().current().revision())
                    .toList(),
            holders -> true);
  }
}
