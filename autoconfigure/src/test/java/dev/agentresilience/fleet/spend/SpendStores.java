package dev.agentresilience.fleet.spend;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.testing.DatabaseServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** A Redis and a database for {@link Spender}s. */
public final class SpendStores implements AutoCloseable {

  final RedisServer redis = RedisServer.start();
  final DatabaseServer database;

  public SpendStores(SoakStores chosen, String... postgresSettings) {
    database = chosen.startDatabase(postgresSettings);
  }

  public List<String> properties(BillingProvider provider, String... settings) {
    List<String> properties =
        SoakStores.properties(redis, database, List.of("store.timeout=10s"), settings);
    properties.add("provider.url=" + provider.provider.url());
    return properties;
  }

  /**
   * What the server has received between the start of a call under three limits and its request's
   * arrival at the provider, for each of so many calls. The quotas' poll of Redis, which no call
   * causes, is left out. PostgreSQL needs {@code log_statement=all}.
   */
  public List<Integer> roundTripsBeforeARequest(String store, int calls) throws IOException {
    Semaphore answers = new Semaphore(1);
    try (BillingProvider provider =
            new BillingProvider(
                account -> {
                  answers.acquireUninterruptibly();
                  return Duration.ZERO;
                });
        Spender spender =
            new Spender(
                store,
                "counted",
                properties(
                    provider,
                    "scheduler.enabled=false",
                    "spend.limit=50/day,500/month",
                    "spend.per-scope=20/month"))) {
      // A tenant's first call of a period also has its name stored, for which nothing waits.
      spender.ask("gpt");
      List<Integer> counts = new ArrayList<>();
      List<CompletableFuture<?>> asked = new ArrayList<>();
      Runnable untilArrival =
          () -> {
            asked.add(CompletableFuture.runAsync(() -> spender.ask("gpt")));
            await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .until(answers::hasQueuedThreads);
          };
      for (int call = 0; call < calls; call++) {
        spender.spending().today(null);
        counts.add(
            (store.equals("redis")
                    ? redis.linesDuring(untilArrival).stream()
                        .filter(line -> !line.contains(":quota-fleet:"))
                        .toList()
                    : database.statementsDuring(untilArrival))
                .size());
        answers.release();
        asked.get(call).join();
      }
      return counts;
    }
  }

  @Override
  public void close() {
    database.close();
    redis.close();
  }
}
