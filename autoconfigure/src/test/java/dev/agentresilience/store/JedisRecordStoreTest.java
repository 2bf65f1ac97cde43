package dev.agentresilience.store;

import dev.agentresilience.testing.RedisServer;
import java.util.function.Function;

class JedisRecordStoreTest extends RecordStoreContract {

  @Override
  Function<String, Stores> start() {
    var factory = closedAtEnd(RedisServer.start()).jedisConnectionFactory();
    return prefix -> Stores.onRedis(new RedisConnector(factory, TestStores.settings(prefix), time));
  }
}
