package dev.agentresilience.store.redis;

import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.RedisServer;
import java.util.function.Function;

class JedisRecordStoreTest extends RecordStoreContract {

  @Override
  protected Function<String, Stores> start() {
    var factory = closedAtEnd(RedisServer.start()).jedisConnectionFactory();
    return prefix -> Stores.onRedis(new RedisConnector(factory, TestStores.settings(prefix), time));
  }
}
