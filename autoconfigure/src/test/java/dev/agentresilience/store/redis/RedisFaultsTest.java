package dev.agentresilience.store.redis;

import static dev.agentresilience.store.RecordStoreContract.HOUR;
import static dev.agentresilience.store.RecordStoreContract.listed;
import static dev.agentresilience.store.RecordStoreContract.plain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.ReplyDroppingProxy;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisCluster;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class RedisFaultsTest {

  private static final RecordKey KEY = new RecordKey("effect", "a");

  private final RedisServer server = RedisServer.start();
  private final ManualTime time = new ManualTime();
  private Stores stores;

  @AfterEach
  void close() {
    if (stores != null) {
      stores.close();
    }
    server.close();
  }

  private RecordStore open(LettuceConnectionFactory factory) {
    stores = Stores.onRedis(new RedisConnector(factory, TestStores.settings("app"), time));
    stores.records().get(KEY).join();
    return stores.records();
  }

  @Test
  void aWriteThatLettuceSendsAgainAfterAReconnectStillWins() throws IOException {
    try (ReplyDroppingProxy proxy = new ReplyDroppingProxy(server.port())) {
      RecordStore records =
          open(server.manage(new LettuceConnectionFactory(RedisServer.HOST, proxy.port())));
      stores.watch();
      long before = server.calls("evalsha");

      proxy.dropNextReply();
      Reply claim = records.putIfAbsent(KEY, listed("r1", "open", null, HOUR)).join();
      proxy.dropNextReply();
      Reply result = records.compareAndSet(KEY, "r1", plain("r2")).join();

      assertThat(server.calls("evalsha") - before).isEqualTo(4);
      assertThat(claim.written()).isTrue();
      assertThat(result.written()).isTrue();
      assertThat(result.current().createdAt()).isEqualTo(claim.current().createdAt());
    }
  }

  @Test
  void aRestartIsNoticedAndSurvivedWithoutTraffic() {
    RecordStore records = open(server.connectionFactory());
    stores.watch();

    server.stop();
    TestStores.advanceUntil(time, () -> !stores.status().reachable());
    server.restart();
    TestStores.advanceUntil(time, () -> stores.status().reachable());

    assertThat(records.putIfAbsent(KEY, plain("r")).join().written()).isTrue();
  }

  @Test
  void aFactoryThatIsStoppedAndStartedIsUsedAgain() {
    LettuceConnectionFactory factory = server.connectionFactory();
    RecordStore records = open(factory);

    factory.stop();
    factory.start();
    stores.watch();

    assertThat(records.putIfAbsent(KEY, plain("r")).join().written()).isTrue();
  }

  @Test
  void aFullServerRefusesAClaimWholeAndIsDownUntilItHasRoom() {
    RecordStore records = open(server.connectionFactory());
    server.command("CONFIG", "SET", "maxmemory", "1");

    assertThat(TestStores.outageOf(records.putIfAbsent(KEY, listed("r", "open", null, HOUR))))
        .hasMessageContaining("OOM");
    await().until(() -> !stores.status().reachable());
    assertThat(server.command("DBSIZE")).isEqualTo("0");

    server.command("CONFIG", "SET", "maxmemory", "0");
    TestStores.advanceUntil(time, () -> stores.status().reachable());
  }

  @Test
  void aClusterThatLooksLikeOneServerIsListedShardByShard() {
    try (RedisCluster cluster = RedisCluster.start(1)) {
      RecordStore records = open(cluster.nodes().get(0).connectionFactory());
      List.of("a", "b", "c")
          .forEach(
              id ->
                  records
                      .putIfAbsent(new RecordKey("effect", id), listed("r", "open", null, HOUR))
                      .join());

      assertThat(records.list(new Query("effect", "open", null, false, null, 2)).join())
          .extracting(RecordStore.StoredRecord::id)
          .containsExactly("a", "b");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "100mb, volatile-lru, true",
    "100mb, allkeys-lfu, false",
    "100mb, noeviction, true",
    "0, allkeys-lru, true"
  })
  void isDownWhereThePolicyCanEvictARecord(String limit, String policy, boolean usable) {
    server.command("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", policy);
    open(server.connectionFactory());
    assertThat(stores.status().reachable()).as("with no records at stake").isTrue();

    stores.watch();

    assertThat(stores.status().reachable()).isEqualTo(usable);
    assertThat(stores.status().evictionWarning()).isNull();
  }

  @Test
  void aProcessThatOnlySubmitsTasksIsRefusedByARedisThatEvicts() {
    server.command("CONFIG", "SET", "maxmemory", "100mb", "maxmemory-policy", "allkeys-lru");
    RecordStore records = open(server.connectionFactory());

    assertThat(TestStores.outageOf(records.putIfAbsent(new RecordKey("task", "a"), plain("r"))))
        .hasMessageContaining("allkeys-lru");
    assertThat(server.command("DBSIZE")).isEqualTo("0");
  }

  @Test
  void aServerThatIsFullOfExpiredRecordsGetsRoomAgain() {
    RecordStore records = open(server.connectionFactory());
    stores.watch();
    RecordStore.Write large =
        new RecordStore.Write("r", "1".repeat(100_000), null, Duration.ofMillis(1));
    for (int n = 0; n < 100; n++) {
      records.putIfAbsent(new RecordKey("effect", "id" + n), large).join();
    }
    server.command("CONFIG", "SET", "maxmemory", "5mb");
    TestStores.outageOf(records.putIfAbsent(KEY, plain("r")));
    await().until(() -> !stores.status().reachable());

    TestStores.advanceUntil(time, () -> stores.status().reachable());

    TestStores.advanceUntil(time, () -> server.command("DBSIZE").equals("0"));
  }

  @Test
  void aRecordThatAnEarlierReleaseWroteAnewOutlivesItsOldRetention() {
    RecordStore records = open(server.connectionFactory());
    stores.watch();
    records.putIfAbsent(KEY, new RecordStore.Write("r", "{}", null, Duration.ofMillis(1))).join();
    String key = "app:records:v1:{1}:effect:id:a";
    server.command("SET", key, "r2|1|0|9000000000000|||{}", "PX", "3600000");

    TestStores.advanceUntil(time, () -> server.command("PTTL", key).equals("-1"));

    assertThat(records.get(KEY).join().current().revision()).isEqualTo("r2");
  }

  @Test
  void worksForAUserWhoHasOnlyItsOwnKeysAndNoInfo(CapturedOutput log) {
    server.command("ACL", "SETUSER", "default", "resetkeys", "~app:*", "-@dangerous");

    RecordStore records = open(server.connectionFactory());

    assertThat(records.putIfAbsent(KEY, listed("r", "open", null, HOUR)).join().written()).isTrue();
    assertThat(records.list(new Query("effect", "open", null, false, null, 9)).join()).hasSize(1);
    String earlier = "app:records:v1:{2}:effect:id:b";
    server.command("SET", earlier, "r|1|0|9000000000000|||{}", "PX", "3600000");
    stores.watch();
    TestStores.advanceUntil(time, () -> server.command("PTTL", earlier).equals("-1"));
    assertThat(log.getAll()).containsOnlyOnce(stores.status().evictionWarning());
  }

  @Test
  void probesAreNotCountedAsRecordCommands() {
    open(server.connectionFactory());
    stores.watch();
    long probes = server.calls("set");
    long scripts = server.calls("evalsha");

    TestStores.advanceUntil(time, () -> server.calls("set") >= probes + 8);

    assertThat(server.calls("evalsha")).isEqualTo(scripts);
  }
}
