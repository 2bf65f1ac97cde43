package dev.agentresilience.store.redis;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.backend.RequestQueue;
import dev.agentresilience.store.backend.StoreRequest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/** Any client that Spring Data supports, such as Jedis, on a few threads of our own. */
final class BlockingRedisDriver implements RedisDriver {

  /** Half of the client's default pool, so that the application keeps the rest. */
  private static final int THREADS = 4;

  private final RedisConnectionFactory factory;
  private final ExecutorService workers =
      ThreadPools.fixed("agent-store-redis-", THREADS, RequestQueue.MOST_WAITING);

  BlockingRedisDriver(RedisConnectionFactory factory) {
    this.factory = factory;
  }

  @Override
  public boolean connect() {
    try (RedisConnection connection = factory.getConnection()) {
      return connection instanceof RedisClusterConnection;
    }
  }

  @Override
  public List<List<Object>> evalAll(List<RedisCommand> commands) {
    try (RedisConnection connection = factory.getConnection()) {
      return commands.stream().map(command -> eval(connection, command)).toList();
    }
  }

  @Override
  public void send(RedisCommand command, StoreRequest<List<Object>> request) {
    workers.execute(
        () -> {
          if (request.answer().isDone()) {
            return;
          }
          try {
            request.answer().complete(run(command, request));
          } catch (RuntimeException failure) {
            request.answer().completeExceptionally(failure);
          }
        });
  }

  private List<Object> run(RedisCommand command, StoreRequest<?> request) {
    try (RedisConnection connection = factory.getConnection()) {
      if (!request.maySend()) {
        throw new CancellationException();
      }
      try {
        List<Object> reply =
            connection
                .scriptingCommands()
                .evalSha(
                    command.script().sha(),
                    ReturnType.MULTI,
                    command.keys().size(),
                    keysAndArgs(command));
        return RedisCommand.decode(requireNonNull(reply));
      } catch (RuntimeException failure) {
        if (request.answer().isDone() || !StoreFailures.redisRefusedWith("NOSCRIPT", failure)) {
          throw failure;
        }
        return eval(connection, command);
      }
    }
  }

  private static List<Object> eval(RedisConnection connection, RedisCommand command) {
    byte[] text = command.script().text().getBytes(StandardCharsets.UTF_8);
    List<Object> reply =
        connection
            .scriptingCommands()
            .eval(text, ReturnType.MULTI, command.keys().size(), keysAndArgs(command));
    return RedisCommand.decode(requireNonNull(reply));
  }

  private static byte[][] keysAndArgs(RedisCommand command) {
    return RedisCommand.encode(
        Stream.concat(command.keys().stream(), command.args().stream()).toList());
  }

  @Override
  public void disconnect() {
    // The client's pool drops broken connections by itself.
  }

  @Override
  public void close() {
    workers.shutdown();
  }
}
