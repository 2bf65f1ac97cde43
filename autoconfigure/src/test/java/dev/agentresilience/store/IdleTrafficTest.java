package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.domain.Pauses;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.Tools;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** What an idle application whose tools only read asks of its store, counted at the server. */
class IdleTrafficTest {
  private static final Duration STORE_TIMEOUT = Duration.ofDays(1);

  private final SteppedTime time = new SteppedTime();

  @Test
  void redisGetsAtMostOneCommandASecond() throws Exception {
    try (RedisServer redis = RedisServer.start()) {
      ToLongFunction<Runnable> scripts =
          work -> {
            long before = redis.calls("evalsha") + redis.calls("eval");
            work.run();
            return redis.calls("evalsha") + redis.calls("eval") - before;
          };
      assertIdleMinute(
          App.of(Tools.class).bean(RedisConnectionFactory.class, redis.connectionFactory()),
          scripts);
    }
  }

  @Test
  void postgresGetsAtMostOneStatementASecond() throws Exception {
    try (PostgresServer postgres = PostgresServer.start("log_statement=all")) {
      assertIdleMinute(
          App.of(Tools.class)
              .bean(DataSource.class, postgres.dataSource())
              .settings("store.type=jdbc", "store.jdbc.initialize-schema=always"),
          work -> postgres.statementsDuring(work).size());
    }
  }

  private void assertIdleMinute(App application, ToLongFunction<Runnable> operationsDuring)
      throws Exception {
    application
        .time(time)
        .domain("service", "retry.max-attempts=2")
        .settings("store.key-prefix=shop", "store.timeout=" + STORE_TIMEOUT);
    try (App app = application.startConnected()) {
      app.get(Tools.class).blocking(() -> "read");
      time.pass(Duration.ofSeconds(122));

      long operations = operationsDuring.applyAsLong(() -> time.pass(Duration.ofMinutes(1)));
      assertThat(operations).isBetween(30L, 60L);

      Pauses.Switch seen = app.get(Engine.class).pauses().ofDomain("service");
      pauseAsAnotherProcess(app.get(Stores.class).records());
      time.pass(Duration.ofSeconds(2));
      assertThat(seen.pause()).isNotNull();
    }
  }

  private static void pauseAsAnotherProcess(RecordStore store) {
    String json =
        """
        {"v":1,"paused":{"domain/service":{"by":"ann","since":"2026-11-05T12:00:00Z"}}}""";
    store
        .putIfAbsent(
            new RecordStore.RecordKey("pauses", "all"),
            new RecordStore.Write("r1", json, null, null))
        .join();
  }

  /** Moves on only when every poll has had its answer and has set its next timer. */
  private static final class SteppedTime extends ManualTime {
    private static final Duration STEP = Duration.ofMillis(400);

    private final AtomicInteger working = new AtomicInteger();
    private final AtomicInteger waitingPolls = new AtomicInteger();

    @Override
    public synchronized Future<?> schedule(long delayNanos, Runnable task) {
      boolean isOfRequest = delayNanos >= STORE_TIMEOUT.toNanos();
      return isOfRequest ? new CompletableFuture<>() : super.schedule(delayNanos, task);
    }

    @Override
    public Future<?> schedulePoll(long delayNanos, Runnable task) {
      Future<?> timer =
          schedule(
              delayNanos,
              () -> {
                waitingPolls.decrementAndGet();
                task.run();
              });
      waitingPolls.incrementAndGet();
      return timer;
    }

    @Override
    public Executor trackAsPoll(Executor threads) {
      return job -> {
        working.incrementAndGet();
        CompletableFuture.runAsync(job, threads)
            .whenComplete((done, failure) -> working.decrementAndGet());
      };
    }

    void pass(Duration duration) {
      for (long left = duration.dividedBy(STEP); left > 0; left--) {
        int polls = waitingPolls.get();
        advance(STEP);
        await()
            .pollInSameThread()
            .pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(1))
            .atMost(Duration.ofSeconds(10))
            .until(() -> working.get() == 0 && waitingPolls.get() >= polls);
      }
    }
  }
}
