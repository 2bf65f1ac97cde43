package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisCluster;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterRecordStoreTest extends RecordStoreContract {

  private RedisCluster cluster;

  @Override
  protected Function<String, Stores> start() {
    cluster = closedAtEnd(RedisCluster.start());
    var factory = cluster.connectionFactory();
    return prefix -> Stores.onRedis(new RedisConnector(factory, TestStores.settings(prefix), time));
  }

  @Test
  void recordsSpreadOverEveryNodeWhateverThePrefixAndAfterAFlush() {
    RecordStore braced = open("{one-slot}");
    cluster.nodes().forEach(node -> node.command("SCRIPT", "FLUSH"));

    IntStream.range(0, 64).forEach(n -> braced.putIfAbsent(key("id" + n), plain("r")).join());

    assertThat(cluster.nodes())
        .allSatisfy(
            node -> assertThat(node.command("KEYS", "*one-slot*").lines()).hasSizeGreaterThan(8));
  }

  @Test
  void jedisSharesTheRecords() {
    try (Stores jedis =
        Stores.onRedis(
            new RedisConnector(
                cluster.jedisConnectionFactory(), TestStores.settings("app"), time))) {
      cluster.nodes().forEach(node -> node.command("SCRIPT", "FLUSH"));
      IntStream.range(0, 32)
          .forEach(
              n ->
                  jedis
                      .records()
                      .putIfAbsent(key("id" + n), listed("r", "open", null, HOUR))
                      .join());

      assertThat(
              jedis
                  .records()
                  .list(new RecordStore.Query(kind, "open", null, false, null, 99))
                  .join())
          .extracting(RecordStore.StoredRecord::id)
          .hasSize(32)
          .isEqualTo(ids("open", null, false));
    }
  }

  @Test
  void oneFrozenNodeIsNoticedWithoutTraffic() {
    ManualTime clock = new ManualTime();
    try (Stores watched =
        Stores.onRedis(
            new RedisConnector(cluster.connectionFactory(), TestStores.settings("app"), clock))) {
      watched.watch();
      watched.records().get(key("a")).join();
      cluster.nodes().get(2).freeze();
      try {
        TestStores.advanceUntil(clock, () -> !watched.status().reachable());
      } finally {
        cluster.nodes().get(2).thaw();
      }
      TestStores.advanceUntil(clock, () -> watched.status().reachable());
    }
  }
}
