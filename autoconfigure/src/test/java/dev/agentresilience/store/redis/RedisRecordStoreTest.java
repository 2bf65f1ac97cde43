package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RedisRecordStoreTest extends RecordStoreContract {

  private RedisServer server;

  @Override
  protected Function<String, Stores> start() {
    server = closedAtEnd(RedisServer.start());
    var factory = server.connectionFactory();
    return prefix -> Stores.onRedis(new RedisConnector(factory, TestStores.settings(prefix), time));
  }

  private List<String> keysOfThisKind() {
    return server.command("KEYS", "*}:" + kind + ":*").lines().toList();
  }

  @Test
  void everyOperationIsOneCommand() {
    store.get(key("loads-the-script")).join();
    ids("open", null, false);

    List<String> commands =
        server.commandsDuring(
            () -> {
              store.putIfAbsent(key("a"), listed("r1", "open", "g", HOUR)).join();
              store.compareAndSet(key("a"), "r1", new Write("r2", "{}", null, HOUR)).join();
              store.putIfAbsent(key("a"), listed("r3", "open", "g", HOUR)).join();
              ids("open", null, false);
            });

    assertThat(commands).containsExactly("EVALSHA", "EVALSHA", "EVALSHA", "EVALSHA", "EVALSHA");
  }

  @Test
  void theStoredFormatIsVersionOne() {
    long created =
        store.putIfAbsent(key("a"), listed("r1", "open", "g", Duration.ZERO)).join().now();
    String shard = "app:records:v1:{1}:" + kind;
    assertThat(server.command("HGET", shard + ":listed", "a"))
        .isEqualTo("r1|" + created + "|" + created + "|0|open|g|{}");
    assertThat(server.command("ZRANGE", shard + ":index", "0", "-1").lines())
        .containsExactly("open|g|00" + created + "|a", "open||00" + created + "|a");

    long settled =
        store.compareAndSet(key("a"), "r1", new Write("r2", "[1]", null, HOUR)).join().now();

    assertThat(keysOfThisKind()).containsExactly(shard + ":id:a");
    assertThat(server.command("GET", shard + ":id:a"))
        .isEqualTo("r2|" + created + "|0|" + (settled + HOUR.toMillis()) + "|||[1]");
    assertThat(server.command("PTTL", shard + ":id:a")).isEqualTo("-1");
    assertThat(server.command("ZSCORE", "app:records:v1:{1}:retention", kind + ":id:a"))
        .isEqualTo(Long.toString(settled + HOUR.toMillis()));
  }

  @Test
  void deletedAndExpiredRecordsLeaveNothingBehind() {
    long last = 0;
    for (int n = 0; n < 40; n++) {
      last =
          store
              .putIfAbsent(
                  key("expired" + n),
                  new Write(
                      "r", "{}", new Listing("never-listed", "g", HOUR), Duration.ofMillis(1)))
              .join()
              .now();
      store
          .putIfAbsent(
              key("deleted" + n), new Write("r", "{}", new Listing("open", "g" + n, HOUR), HOUR))
          .join();
      store.compareAndDelete(key("deleted" + n), "r").join();
    }
    waitUntilStoreTimePasses(last + 1);

    assertThat(ids("another", null, false)).isEmpty();

    assertThat(keysOfThisKind()).isEmpty();
  }

  @Test
  void aListReadsOnWhenOneShardHoldsTheWholePage() {
    List<String> ids =
        IntStream.range(1_000, 3_000)
            .mapToObj(n -> "id" + n)
            .filter(id -> RedisKeys.shardOf(id) == 0)
            .limit(100)
            .toList();
    ids.forEach(id -> store.putIfAbsent(key(id), listed("r", "open", null, HOUR)).join());

    assertThat(ids("open", null, false)).hasSize(100).isEqualTo(ids);
  }

  @Test
  void anIndexWhoseRecordsWereEvictedHealsItself() {
    store.putIfAbsent(key("a"), listed("r", "open", null, HOUR)).join();
    server.command("DEL", "app:records:v1:{1}:" + kind + ":listed");

    assertThat(ids("open", null, false)).isEmpty();
    assertThat(keysOfThisKind()).isEmpty();
  }
}
