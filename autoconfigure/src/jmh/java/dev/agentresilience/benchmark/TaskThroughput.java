package dev.agentresilience.benchmark;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerBuilder;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Empty tasks on one PostgreSQL, beside both polling strategies of db-scheduler. Each has ten
 * workers and drains a backlog; the time runs from the first body until the database shows the last
 * as finished. They take turns, and the first round only warms up. Arguments: {@code fsync} on or
 * off, tasks a round, rounds.
 */
public final class TaskThroughput {
  private static final int WORKERS = 10;

  /** db-scheduler's table and indexes, as its manual gives them. */
  private static final String PEER_SCHEMA =
      """
      CREATE TABLE scheduled_tasks (
        task_name text NOT NULL, task_instance text NOT NULL, task_data bytea,
        execution_time timestamptz NOT NULL, picked boolean NOT NULL, picked_by text,
        last_success timestamptz, last_failure timestamptz, consecutive_failures int,
        last_heartbeat timestamptz, version bigint NOT NULL, priority smallint,
        PRIMARY KEY (task_name, task_instance));
      CREATE INDEX ON scheduled_tasks (execution_time);
      CREATE INDEX ON scheduled_tasks (last_heartbeat);
      """;

  private final PostgresServer postgres;
  private final HikariDataSource pool;
  private final JdbcTemplate sql;
  private final int tasks;

  private TaskThroughput(PostgresServer postgres, int tasks) {
    this.postgres = postgres;
    this.tasks = tasks;
    pool = postgres.dataSource(config -> config.setMaximumPoolSize(WORKERS + 4));
    sql = new JdbcTemplate(pool);
    sql.execute(PEER_SCHEMA);
  }

  public static void main(String[] args) throws Exception {
    String fsync = args.length > 0 ? args[0] : "on";
    int tasks = args.length > 1 ? Integer.parseInt(args[1]) : 10_000;
    int rounds = args.length > 2 ? Integer.parseInt(args[2]) : 3;
    LoggingSystem.get(TaskThroughput.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (PostgresServer postgres = PostgresServer.start("fsync=" + fsync)) {
      new TaskThroughput(postgres, tasks).compare(fsync, rounds);
    }
  }

  private void compare(String fsync, int rounds) throws Exception {
    Map<String, Callable<Long>> contenders = new LinkedHashMap<>();
    contenders.put("this starter", this::starter);
    contenders.put("db-scheduler, default polling", () -> peer(UnaryOperator.identity()));
    contenders.put(
        "db-scheduler, lock-and-fetch", () -> peer(peer -> peer.pollUsingLockAndFetch(1.0, 4.0)));
    Map<String, List<Long>> rates = new LinkedHashMap<>();
    for (int round = 0; round <= rounds; round++) {
      for (Map.Entry<String, Callable<Long>> contender : contenders.entrySet()) {
        long rate = contender.getValue().call();
        if (round > 0) {
          rates.computeIfAbsent(contender.getKey(), name -> new ArrayList<>()).add(rate);
        }
      }
    }
    rates.forEach(
        (name, each) ->
            System.out.printf(
                "RESULT fsync %s, %s: median %d tasks a second of %s%n",
                fsync, name, each.stream().sorted().toList().get(each.size() / 2), each));
  }

  private long starter() throws Exception {
    try (App submitter = application().start()) {
      AgentTasks bean = submitter.get(AgentTasks.class);
      submitter.get(Stores.class).watch();
      sql.execute("TRUNCATE agent_resilience_record");
      load(tasks, id -> bean.submit("work", id, id));
    }
    sql.execute("ANALYZE");
    Bodies bodies = new Bodies(tasks);
    try (App worker = application().bean(Bodies.class, bodies)) {
      worker.start();
      return rate(bodies, "agent_resilience_record WHERE state = 'queue'");
    }
  }

  private App application() {
    return App.of()
        .settings(
            "store.type=jdbc",
            "store.key-prefix=benchmark",
            "store.jdbc.url=" + postgres.url(),
            "store.jdbc.initialize-schema=always",
            "scheduler.workers=" + WORKERS);
  }

  private long peer(UnaryOperator<SchedulerBuilder> polling) throws Exception {
    Bodies bodies = new Bodies(tasks);
    OneTimeTask<String> task =
        Tasks.oneTime("work", String.class).execute((run, context) -> bodies.work(run.getData()));
    Scheduler scheduler =
        polling
            .apply(Scheduler.create(pool, task))
            .threads(WORKERS)
            .pollingInterval(Duration.ofMillis(500))
            .build();
    sql.execute("TRUNCATE scheduled_tasks");
    load(tasks, id -> scheduler.scheduleIfNotExists(task.instance(id, id), Instant.now()));
    sql.execute("ANALYZE");
    scheduler.start();
    try {
      return rate(bodies, "scheduled_tasks");
    } finally {
      scheduler.stop();
    }
  }

  static void load(int tasks, Consumer<String> submit) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(WORKERS);
    try {
      List<Callable<Object>> submissions =
          IntStream.range(0, tasks)
              .mapToObj(n -> Executors.callable(() -> submit.accept("task-" + n)))
              .toList();
      for (Future<Object> submitted : threads.invokeAll(submissions)) {
        submitted.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private long rate(Bodies bodies, String unfinished) throws InterruptedException {
    bodies.left.await();
    while (sql.queryForObject("SELECT count(*) FROM " + unfinished, Long.class) > 0) {
      Thread.sleep(1);
    }
    long elapsed = System.nanoTime() - bodies.firstAt.get();
    if (bodies.seen.size() != tasks) {
      throw new IllegalStateException("A task ran twice");
    }
    return tasks * 1_000_000_000L / elapsed;
  }

  static final class Bodies {
    private final CountDownLatch left;
    private final AtomicLong firstAt = new AtomicLong();
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    Bodies(int tasks) {
      left = new CountDownLatch(tasks);
    }

    @AgentTask
    void work(String id) {
      firstAt.compareAndSet(0, System.nanoTime());
      seen.add(id);
      left.countDown();
    }
  }
}
