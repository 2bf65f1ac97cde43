package dev.agentresilience.benchmark;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * What 100,000 runs in backoff cost. Each has really failed once. Two applications, one with those
 * runs and one with none, have a server each and take turns, so that noise falls on both alike.
 * Arguments: {@code redis}, {@code postgres} or both.
 */
public final class TaskScale {
  private static final int WAITING = 100_000;
  private static final int SAMPLES = 2_000;

  /** How far back a poll looks: the default interval, and its overlap with the poll before it. */
  private static final long POLLED_MILLIS = 500 + 500;

  private TaskScale() {}

  public static void main(String[] args) throws Exception {
    LoggingSystem.get(TaskScale.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    List<String> stores = List.of(args.length > 0 ? args : new String[] {"redis", "postgres"});
    if (stores.contains("redis")) {
      onRedis();
    }
    if (stores.contains("postgres")) {
      onPostgres();
    }
  }

  private static void onRedis() throws Exception {
    try (RedisServer one = RedisServer.start();
        RedisServer other = RedisServer.start();
        App empty = start(App.of().bean(RedisConnectionFactory.class, one.connectionFactory()));
        App full = start(App.of().bean(RedisConnectionFactory.class, other.connectionFactory()))) {
      compare("Redis", empty, full);
    }
  }

  private static void onPostgres() throws Exception {
    try (PostgresServer one = PostgresServer.start("autovacuum=off");
        PostgresServer other = PostgresServer.start("autovacuum=off");
        App empty = start(on(one));
        App full = start(on(other))) {
      compare("PostgreSQL", empty, full);
      // Each run has just left two dead rows at the head of the queue's index.
      one.execute("VACUUM ANALYZE");
      other.execute("VACUUM ANALYZE");
      time("PostgreSQL after VACUUM", empty, full);
    }
  }

  private static App on(PostgresServer postgres) {
    return App.of()
        .settings(
            "store.type=jdbc",
            "store.jdbc.url=" + postgres.url(),
            "store.jdbc.initialize-schema=always");
  }

  private static App start(App app) {
    return app.bean(Job.class, new Job())
        .settings("store.key-prefix=benchmark", "tasks.job.retry.initial-delay=1h")
        .start();
  }

  private static void compare(String store, App empty, App full) throws Exception {
    medians(empty, full, TaskScale::startOne);
    String before = atRest();
    AgentTasks tasks = full.get(AgentTasks.class);
    TaskThroughput.load(WAITING, id -> tasks.submit("job", id, true));
    await().atMost(Duration.ofMinutes(10)).until(() -> failures(full) == WAITING);
    System.out.printf("RESULT %s at rest: %s before, %s after%n", store, before, atRest());
    time(store, empty, full);
  }

  private static void time(String store, App empty, App full) {
    System.out.printf(
        "RESULT %s poll: %s%n",
        store,
        medians(
            empty,
            full,
            app -> poll(app, new Cursor(System.currentTimeMillis() - POLLED_MILLIS, ""))));
    System.out.printf(
        "RESULT %s whole queue, beside every tenth poll: %s%n",
        store, medians(empty, full, app -> poll(app, null)));
    System.out.printf(
        "RESULT %s submit to start: %s%n", store, medians(empty, full, TaskScale::startOne));
  }

  private static long failures(App app) {
    return app.get(MeterRegistry.class)
        .get("agent.task.attempts")
        .tag("result", "failure")
        .timer()
        .count();
  }

  /** Idle threads end after five seconds. */
  private static String atRest() throws InterruptedException {
    Thread.sleep(6_000);
    System.gc();
    long workers =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().matches("agent-task-\\d+"))
            .count();
    return "%d workers and %d MiB of heap"
        .formatted(
            workers, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20);
  }

  private static void poll(App app, Cursor from) {
    RecordStore records = app.get(Stores.class).records();
    records.positions(new Query("task", "queue", null, true, from, 1)).join();
  }

  private static void startOne(App app) {
    app.get(AgentTasks.class).submit("job", UUID.randomUUID().toString(), false);
    app.get(Job.class).started.acquireUninterruptibly();
  }

  private static String medians(App empty, App full, Consumer<App> step) {
    long[][] micros = new long[2][SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
      for (int which = 0; which < 2; which++) {
        long began = System.nanoTime();
        step.accept(which == 0 ? empty : full);
        micros[which][sample] = (System.nanoTime() - began) / 1_000;
      }
    }
    Arrays.stream(micros).forEach(Arrays::sort);
    return "%d us with none waiting, %d us with %,d"
        .formatted(micros[0][SAMPLES / 2], micros[1][SAMPLES / 2], WAITING);
  }

  static final class Job {
    private final Semaphore started = new Semaphore(0);

    @AgentTask
    void job(boolean fail) {
      if (fail) {
        throw new IllegalStateException("planned");
      }
      started.release();
    }
  }
}
