package dev.agentresilience.store.setup;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.backend.EncryptedRecordStore;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.store.backend.StoreBreaker;
import dev.agentresilience.store.jdbc.JdbcRecordStore;
import dev.agentresilience.store.redis.RedisConnector;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The application's record store, and the Redis that its quotas share. */
public final class Stores implements AutoCloseable {

  private final StoreType type;
  private final RecordStore records;
  private final @Nullable EncryptedRecordStore encrypted;
  private final @Nullable StoreBreaker breaker;
  private final @Nullable RedisConnector redis;

  private Stores(
      StoreType type,
      RecordStore records,
      @Nullable EncryptedRecordStore encrypted,
      @Nullable StoreBreaker breaker,
      @Nullable RedisConnector redis) {
    this.type = type;
    this.encrypted = encrypted;
    this.records = records;
    this.breaker = breaker;
    this.redis = redis;
  }

  public static Stores inMemory(Timekeeper time) {
    return inMemory(new MemoryRecordStore(time));
  }

  public static Stores inMemory(RecordStore records) {
    return new Stores(StoreType.MEMORY, records, null, null, null);
  }

  /**
   * Memory for alerts, pauses and breakers. It refuses what must last, since a bean can call a tool
   * before start-up has checked the application.
   */
  public static Stores unchosen(Timekeeper time) {
    MemoryRecordStore memory = new MemoryRecordStore(time);
    memory.refuseLastingRecords(
        "Effects, approvals and tasks need a store. Set agent.resilience.store.type to jdbc or redis,"
            + " or to memory if forgetting is what you want.");
    return inMemory(memory);
  }

  /** Closes the connector when it is closed. */
  public static Stores onRedis(RedisConnector redis) {
    return new Stores(StoreType.REDIS, redis.records(), null, redis.breaker(), redis);
  }

  /** Closes both when it is closed. */
  public static Stores onJdbc(JdbcRecordStore records, @Nullable RedisConnector redisForQuotas) {
    return new Stores(StoreType.JDBC, records, null, records.breaker(), redisForQuotas);
  }

  /** The same stores behind the cipher, which is needed with no keys too, to name a missing one. */
  public Stores encryptedWith(List<String> keys) {
    return new Stores(type, records, new EncryptedRecordStore(records, keys), breaker, redis);
  }

  public RecordStore records() {
    return encrypted == null ? records : encrypted;
  }

  /** The ids of the encryption keys that this process has needed and lacks. */
  public List<String> missingKeys() {
    return encrypted == null ? List.of() : encrypted.missingKeys();
  }

  /** Null unless the thread's transaction is on the store's own data source. It blocks. */
  public @Nullable RecordStore recordsInCallersTransaction() {
    RecordStore joined =
        records instanceof JdbcRecordStore jdbc ? jdbc.inCallersTransaction() : null;
    return joined == null || encrypted == null
        ? joined
        : new EncryptedRecordStore(joined, encrypted);
  }

  /** Null where the application has no Redis, or {@code store.type} is {@code memory}. */
  public @Nullable RedisScripts redis() {
    return redis;
  }

  public StoreType type() {
    return type;
  }

  /** As {@code store.type} writes it. */
  public String typeName() {
    return type.name().toLowerCase(Locale.ROOT);
  }

  /** Never waits. Without {@link #watch} it knows only what calls have found out. */
  public StoreStatus status() {
    String problem = breaker == null ? null : breaker.problem();
    if (records instanceof MemoryRecordStore memory) {
      problem = memory.problem();
    }
    return new StoreStatus(
        problem == null, problem, redis == null ? null : redis.evictionWarning());
  }

  /** Why the store could lose a record, as far as {@link #watch} has found out, or null. */
  public @Nullable String whyNotDurable() {
    return redis == null ? null : redis.whyNotDurable();
  }

  /**
   * For an application that keeps records: probes the store about once a second from now on, and
   * removes expired records. It waits for the first probe, 5 s at most, so that the first call
   * finds a connection, and does not fail when the store is down. It may be called again.
   */
  public void watch() {
    if (type == StoreType.REDIS) {
      requireNonNull(redis).watch();
    } else if (records instanceof JdbcRecordStore jdbc) {
      jdbc.breaker().watch();
      jdbc.startSweeping();
    }
  }

  /** A stopping application closes its connections before this, which is no outage to warn of. */
  public void applicationStopped(boolean stopped) {
    if (breaker != null) {
      breaker.applicationStopped(stopped);
    }
    if (redis != null) {
      redis.breaker().applicationStopped(stopped);
    }
  }

  @Override
  public void close() {
    if (records instanceof JdbcRecordStore jdbc) {
      jdbc.close();
    }
    if (redis != null) {
      redis.close();
    }
  }
}
