package dev.agentresilience.store;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** {@link RedisScripts} on a Spring Data connection factory, whose settings it leaves alone. */
public final class RedisConnector implements RedisScripts {

  private static final boolean LETTUCE_PRESENT =
      ClassUtils.isPresent("io.lettuce.core.RedisClient", RedisConnector.class.getClassLoader());

  private final RedisKeys keys;
  private final RedisDriver driver;
  private final RedisProbe probe;
  private final StoreGate gate;

  /** Connects on first use, in the background. The settings must have a key prefix. */
  public RedisConnector(RedisConnectionFactory factory, StoreSettings settings, Timekeeper time) {
    RedisDriver lettuce = LETTUCE_PRESENT ? LettuceDriver.of(factory, settings.timeout()) : null;
    keys = new RedisKeys(requireNonNull(settings.keyPrefix(), "Redis needs a key prefix"));
    driver = lettuce != null ? lettuce : new BlockingRedisDriver(factory);
    probe = new RedisProbe(driver, keys);
    gate = new StoreGate("Redis", settings.timeout(), time, probe);
  }

  @Override
  public CompletableFuture<List<Object>> run(Script script, List<String> keys, List<String> args) {
    RedisCommand command = new RedisCommand(script, keys, args);
    return gate.call(request -> driver.send(command, request));
  }

  @Override
  public String keyPrefix() {
    return keys.prefix();
  }

  @Override
  public boolean isReachable() {
    return gate.isOpen();
  }

  @Override
  public void warmUp() {
    gate.warmUp();
  }

  @Override
  public boolean hasApplicationStopped() {
    return gate.hasApplicationStopped();
  }

  RedisKeys keys() {
    return keys;
  }

  RedisProbe probe() {
    return probe;
  }

  StoreGate gate() {
    return gate;
  }

  @Override
  public void close() {
    gate.close();
    driver.close();
  }
}
