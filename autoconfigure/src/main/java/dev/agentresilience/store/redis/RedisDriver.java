package dev.agentresilience.store.redis;

import dev.agentresilience.store.backend.StoreRequest;
import java.util.List;

/** What differs between Redis clients. Only {@link #send} is called on callers' threads. */
interface RedisDriver extends AutoCloseable {

  /** Connects if need be, and says whether the other side is a Cluster. Blocks. */
  boolean connect();

  /** Sends the scripts' text, and waits for every reply. */
  List<List<Object>> evalAll(List<RedisCommand> commands) throws Exception;

  /** Gives up the connection, so that the next one looks for the primary again. */
  void disconnect();

  /** Sends the script's SHA, then its text if Redis asks for it. Never blocks. */
  void send(RedisCommand command, StoreRequest<List<Object>> request);

  @Override
  void close();
}
