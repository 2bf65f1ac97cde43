package dev.agentresilience.benchmark;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.jdbc.JdbcRecordStore;
import dev.agentresilience.store.redis.RedisConnector;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Times a claim, and a page of unknown outcomes, among 10,000 and among 1,000,000 records.
 *
 * <p>Each size has a server of its own, and the two take turns call by call, so that warm-up and
 * noise fall on both alike. One record in 100 is unknown; the others are applied and expire.
 */
public final class StoreScale {

  private static final int SMALL = 10_000;
  private static final int LARGE = 1_000_000;
  private static final int UNKNOWN_EVERY = 100;
  private static final int PAGE = 100;
  private static final int WARM_UP = 2_000;
  private static final int SAMPLES = 3_000;
  private static final Duration RETENTION = Duration.ofDays(7);
  private static final String JSON = "{\"result\":\"" + "x".repeat(287) + "\"}";
  private static final StoreSettings SETTINGS =
      TestStores.settings("benchmark", SchemaCreation.ALWAYS, Duration.ofSeconds(30));
  private static final Random RANDOM = new Random(1);

  private StoreScale() {}

  public static void main(String[] args) {
    try (SystemTimekeeper time = new SystemTimekeeper()) {
      onRedis(time);
      onPostgres(time);
    }
  }

  private static void onRedis(Timekeeper time) {
    try (RedisServer smallServer = RedisServer.start();
        RedisServer largeServer = RedisServer.start();
        Stores small =
            Stores.onRedis(new RedisConnector(smallServer.connectionFactory(), SETTINGS, time));
        Stores large =
            Stores.onRedis(new RedisConnector(largeServer.connectionFactory(), SETTINGS, time))) {
      load(small.records(), SMALL);
      load(large.records(), LARGE);
      compare("Redis", small.records(), large.records());
      largeServer
          .command("INFO", "memory")
          .lines()
          .filter(line -> line.startsWith("used_memory_human"))
          .forEach(line -> System.out.println("RESULT Redis " + line));
    }
  }

  private static void load(RecordStore store, int records) {
    Write applied = new Write("loaded", JSON, null, RETENTION);
    Write unknown =
        new Write("loaded", JSON, new Listing("unknown", "tenant", Duration.ZERO), null);
    for (int start = 0; start < records; start += 1_000) {
      IntStream.range(start, start + 1_000)
          .mapToObj(n -> store.putIfAbsent(freshKey(), n % UNKNOWN_EVERY == 0 ? unknown : applied))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  /** Without fsync, whose fixed cost would hide any growth. */
  private static void onPostgres(Timekeeper time) {
    try (PostgresServer smallServer = PostgresServer.start();
        PostgresServer largeServer = PostgresServer.start();
        JdbcRecordStore small = new JdbcRecordStore(smallServer.dataSource(), SETTINGS, time);
        JdbcRecordStore large = new JdbcRecordStore(largeServer.dataSource(), SETTINGS, time)) {
      load(smallServer, small, SMALL);
      load(largeServer, large, LARGE);
      compare("PostgreSQL", small, large);
      System.out.println(
          "RESULT PostgreSQL table and indexes: "
              + largeServer.execute(
                  "SELECT pg_size_pretty(pg_total_relation_size('agent_resilience_record'))"));
    }
  }

  private static void load(PostgresServer server, RecordStore store, int records) {
    long now = store.get(freshKey()).join().now();
    server.execute(
        """
        INSERT INTO agent_resilience_record
        SELECT 'benchmark', 'effect', encode(sha256(int4send(n)), 'hex'), 'loaded', '%s', %d,
          CASE WHEN unsettled THEN 'unknown' END, CASE WHEN unsettled THEN 'tenant' END,
          CASE WHEN unsettled THEN %d - n END, CASE WHEN NOT unsettled THEN %d + n END
        FROM (SELECT n, mod(n, %d) = 0 AS unsettled FROM generate_series(1, %d) n) numbered
        """
            .formatted(JSON, now, now, now + RETENTION.toMillis(), UNKNOWN_EVERY, records));
    server.execute("VACUUM ANALYZE agent_resilience_record");
  }

  private static void compare(String name, RecordStore small, RecordStore large) {
    compare(name + " claim", small, large, StoreScale::timeClaim);
    compare(name + " list", small, large, StoreScale::timeList);
  }

  private static void compare(
      String name, RecordStore small, RecordStore large, Function<RecordStore, Long> timed) {
    long[] smallNanos = new long[SAMPLES];
    long[] largeNanos = new long[SAMPLES];
    for (int sample = -WARM_UP; sample < SAMPLES; sample++) {
      smallNanos[Math.max(0, sample)] = timed.apply(small);
      largeNanos[Math.max(0, sample)] = timed.apply(large);
    }
    System.out.printf(
        "RESULT %-16s median %4.0f -> %4.0f us (x%.2f), 99th percentile %5.0f -> %5.0f us%n",
        name,
        micros(smallNanos, 50),
        micros(largeNanos, 50),
        micros(largeNanos, 50) / micros(smallNanos, 50),
        micros(smallNanos, 99),
        micros(largeNanos, 99));
  }

  private static double micros(long[] nanos, int percentile) {
    Arrays.sort(nanos);
    return nanos[nanos.length * percentile / 100] / 1_000.0;
  }

  private static long timeClaim(RecordStore store) {
    RecordKey key = freshKey();
    Write claim =
        new Write("claim", JSON, new Listing("running", "tenant", Duration.ofSeconds(30)), null);
    long start = System.nanoTime();
    boolean written = store.putIfAbsent(key, claim).join().written();
    long nanos = System.nanoTime() - start;
    // Removed again, so that the store keeps its size.
    if (!written || !store.compareAndDelete(key, "claim").join().written()) {
      throw new IllegalStateException("A fresh key was not claimed");
    }
    return nanos;
  }

  private static long timeList(RecordStore store) {
    long start = System.nanoTime();
    int found = store.list(new Query("effect", "unknown", null, false, null, PAGE)).join().size();
    long nanos = System.nanoTime() - start;
    if (found != PAGE) {
      throw new IllegalStateException("The page held " + found + " records");
    }
    return nanos;
  }

  private static RecordKey freshKey() {
    byte[] hash = new byte[32];
    RANDOM.nextBytes(hash);
    return new RecordKey("effect", HexFormat.of().formatHex(hash));
  }
}
