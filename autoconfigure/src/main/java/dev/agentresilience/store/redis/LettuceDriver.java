package dev.agentresilience.store.redis;

import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.backend.StoreRequest;
import dev.agentresilience.time.Timekeeper;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Lettuce's asynchronous API, on one connection of our own from the application's client.
 *
 * <p>The application's shared connection would do until something fails. Ours can be dropped, which
 * discards the commands that Lettuce keeps for after a reconnect, cuts short a reconnect delay that
 * grows to 30 s, and leaves a primary that has been demoted.
 */
final class LettuceDriver implements RedisDriver {

  private record Link(RedisClusterAsyncCommands<byte[], byte[]> commands, Runnable closer) {}

  private final LettuceConnectionFactory factory;
  private final long timeout;
  private final AtomicReference<@Nullable Link> link = new AtomicReference<>();
  private volatile boolean closed;
  private @Nullable AbstractRedisClient linkedClient;

  private LettuceDriver(LettuceConnectionFactory factory, Duration timeout) {
    this.factory = factory;
    this.timeout = Timekeeper.nanosOf(timeout);
  }

  /** Null for another client's factory. */
  static @Nullable RedisDriver of(RedisConnectionFactory factory, Duration timeout) {
    return factory instanceof LettuceConnectionFactory lettuce
        ? new LettuceDriver(lettuce, timeout)
        : null;
  }

  @Override
  public boolean connect() {
    AbstractRedisClient client = factory.getRequiredNativeClient();
    // A factory that was stopped and started has a new client, and closed the old one's
    // connections.
    if (link.get() == null || client != linkedClient) {
      link.set(open(client));
      linkedClient = client;
      if (closed) {
        disconnect();
      }
    }
    return factory.isClusterAware();
  }

  private Link open(AbstractRedisClient client) {
    if (client instanceof RedisClusterClient cluster) {
      // Lettuce keeps its first view of the slots unless the application has asked for refreshes.
      cluster.refreshPartitions();
      StatefulRedisClusterConnection<byte[], byte[]> connection =
          cluster.connect(ByteArrayCodec.INSTANCE);
      return new Link(connection.async(), () -> closeIfRunning(connection::closeAsync));
    }
    try {
      StatefulRedisConnection<byte[], byte[]> connection =
          ((RedisClient) client).connect(ByteArrayCodec.INSTANCE);
      return new Link(connection.async(), () -> closeIfRunning(connection::closeAsync));
    } catch (IllegalStateException clientHasNoAddress) {
      return borrow();
    }
  }

  /** A factory that has stopped has closed all of its client's connections. */
  private void closeIfRunning(Runnable close) {
    if (factory.isRunning()) {
      close.run();
    }
  }

  /** With a static list of primary and replicas, only the factory knows the addresses. */
  @SuppressWarnings("unchecked") // Spring Data opens every connection with the byte array codec.
  private Link borrow() {
    RedisConnection connection = factory.getConnection();
    return new Link(
        (RedisClusterAsyncCommands<byte[], byte[]>) connection.getNativeConnection(),
        connection::close);
  }

  private RedisClusterAsyncCommands<byte[], byte[]> commands() {
    Link current = link.get();
    if (current == null) {
      throw new IllegalStateException("not connected");
    }
    return current.commands();
  }

  @Override
  public List<List<Object>> evalAll(List<RedisCommand> batch) throws Exception {
    RedisClusterAsyncCommands<byte[], byte[]> commands = commands();
    List<RedisFuture<List<Object>>> pending =
        batch.stream().map(command -> eval(commands, command)).toList();
    List<List<Object>> replies = new ArrayList<>();
    for (RedisFuture<List<Object>> reply : pending) {
      replies.add(RedisCommand.decode(waitFor(reply)));
    }
    return replies;
  }

  private <T> T waitFor(RedisFuture<T> reply) throws Exception {
    try {
      return reply.get(timeout, TimeUnit.NANOSECONDS);
    } catch (TimeoutException silent) {
      throw new TimeoutException(
          "no answer within " + TimeUnit.NANOSECONDS.toMillis(timeout) + " ms");
    }
  }

  @Override
  public void send(RedisCommand command, StoreRequest<List<Object>> request) {
    RedisClusterAsyncCommands<byte[], byte[]> commands = commands();
    if (!request.maySend()) {
      return;
    }
    CompletableFuture<List<Object>> answer = request.answer();
    RedisFuture<List<Object>> bySha =
        commands.evalsha(
            command.script().sha(),
            ScriptOutputType.MULTI,
            RedisCommand.encode(command.keys()),
            RedisCommand.encode(command.args()));
    cancelOnFailure(answer, bySha);
    bySha.whenComplete(
        (reply, failure) -> {
          if (failure != null
              && !answer.isDone()
              && StoreFailures.redisRefusedWith("NOSCRIPT", failure)) {
            RedisFuture<List<Object>> byText = eval(commands, command);
            cancelOnFailure(answer, byText);
            byText.whenComplete((second, secondFailure) -> complete(answer, second, secondFailure));
          } else {
            complete(answer, reply, failure);
          }
        });
  }

  private static RedisFuture<List<Object>> eval(
      RedisClusterAsyncCommands<byte[], byte[]> commands, RedisCommand command) {
    return commands.eval(
        command.script().text(),
        ScriptOutputType.MULTI,
        RedisCommand.encode(command.keys()),
        RedisCommand.encode(command.args()));
  }

  /** Lettuce does not send a cancelled command after a reconnect. */
  private static void cancelOnFailure(CompletableFuture<?> answer, RedisFuture<?> command) {
    answer.whenComplete(
        (reply, failure) -> {
          if (!command.isDone()) {
            command.cancel(false);
          }
        });
  }

  private static void complete(
      CompletableFuture<List<Object>> answer, List<Object> reply, @Nullable Throwable failure) {
    if (failure == null) {
      answer.complete(RedisCommand.decode(reply));
    } else {
      answer.completeExceptionally(failure);
    }
  }

  @Override
  public void disconnect() {
    Link old = link.getAndSet(null);
    if (old != null) {
      old.closer().run();
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }
}
