package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisSentinel;
import java.time.Duration;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class SentinelRecordStoreTest extends RecordStoreContract {

  private RedisSentinel servers;

  @Override
  protected Function<String, Stores> start() {
    servers = closedAtEnd(RedisSentinel.start());
    var factory = servers.connectionFactory();
    return prefix -> Stores.onRedis(new RedisConnector(factory, TestStores.settings(prefix), time));
  }

  @Test
  void aReplicatedClaimStillHoldsAfterAFailover() {
    store.putIfAbsent(key("a"), listed("first", "open", null, HOUR)).join();

    servers.failOver();

    await()
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .until(() -> store.putIfAbsent(key("b"), plain("r")).join().written());
    assertThat(store.putIfAbsent(key("a"), plain("second")).join().current().revision())
        .isEqualTo("first");
    assertThat(ids("open", null, false)).containsExactly("a");
  }
}
