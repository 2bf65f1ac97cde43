package dev.agentresilience.store.redis;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.backend.StoreBreaker;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** {@link RedisScripts} on a Spring Data connection factory, whose settings it leaves alone. */
public final class RedisConnector implements RedisScripts {

  private static final boolean LETTUCE_PRESENT =
      ClassUtils.isPresent("io.lettuce.core.RedisClient", RedisConnector.class.getClassLoader());

  private final RedisKeys keys;
  private final RedisDriver driver;
  private final RedisProbe probe;
  private final StoreBreaker breaker;
  private final RedisRetention retention;
  private volatile boolean holdsRecords;

  /** Connects on first use, in the background. The settings must have a key prefix. */
  public RedisConnector(RedisConnectionFactory factory, StoreSettings settings, Timekeeper time) {
    RedisDriver lettuce = LETTUCE_PRESENT ? LettuceDriver.of(factory, settings.timeout()) : null;
    keys = new RedisKeys(requireNonNull(settings.keyPrefix(), "Redis needs a key prefix"));
    driver = lettuce != null ? lettuce : new BlockingRedisDriver(factory);
    probe = new RedisProbe(driver, keys);
    breaker = new StoreBreaker("Redis", settings.timeout(), time, probe);
    retention = new RedisRetention(driver, keys, probe, time);
  }

  @Override
  public CompletableFuture<List<Object>> run(Script script, List<String> keys, List<String> args) {
    return run(new RedisCommand(script, keys, args), false);
  }

  CompletableFuture<List<Object>> run(RedisCommand command, boolean newEffect) {
    return breaker.call(request -> driver.send(command, request), newEffect);
  }

  /** Watches Redis as the home of records that must last, and waits for the first look. */
  public void watch() {
    probe.holdsRecords();
    breaker.watch();
    CompletableFuture<Boolean> firstRetentionRound = retention.start();
    if (breaker.isUp()) {
      firstRetentionRound
          .completeOnTimeout(false, StoreBreaker.FIRST_CONNECTION.toMillis(), TimeUnit.MILLISECONDS)
          .join();
    }
    holdsRecords = true;
  }

  /** The same without waiting. Throws if Redis is known to evict such records. */
  void holdRecords() {
    if (!holdsRecords) {
      probe.holdsRecords();
      breaker.keepProbing();
      retention.start();
      holdsRecords = true;
    }
    probe.checkDurable();
  }

  @Override
  public boolean mayEvictExpiringKeys() {
    return probe.eviction() != Eviction.NONE;
  }

  @Override
  public String keyPrefix() {
    return keys.prefix();
  }

  @Override
  public boolean isReachable() {
    return breaker.isUp();
  }

  @Override
  public void warmUp() {
    breaker.warmUp();
  }

  @Override
  public boolean hasApplicationStopped() {
    return breaker.hasApplicationStopped();
  }

  RedisKeys keys() {
    return keys;
  }

  public RecordStore records() {
    return new RedisRecordStore(this);
  }

  /** What the last probe has found out about evictions, or null. */
  public @Nullable String evictionWarning() {
    return probe.evictionWarning();
  }

  /** Why Redis could lose a record, as far as the last probe knows, or null. */
  public @Nullable String whyNotDurable() {
    return probe.whyNotDurable();
  }

  RedisProbe probe() {
    return probe;
  }

  public StoreBreaker breaker() {
    return breaker;
  }

  @Override
  public void close() {
    retention.close();
    breaker.close();
    driver.close();
  }
}
