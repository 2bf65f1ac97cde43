package dev.agentresilience.fleet;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.testing.DatabaseServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

/** A Redis, a database, a ledger, and the child JVMs that work on their tasks. */
public final class TaskFleet implements AutoCloseable {
  private static final int KILLED = 128 + 9;

  final TaskLedger ledger;
  final List<String> stores;

  private final RedisServer redis = RedisServer.start();
  private final DatabaseServer database;
  private final Path directory = Files.createTempDirectory("task-fleet");
  private final WorkerImage image = new WorkerImage(directory, TaskApplication.class);
  private final Map<String, ConfigurableApplicationContext> clients = new HashMap<>();
  private final List<Process> workers = new ArrayList<>();
  private final List<String> workerSettings;
  private int started;

  /** The workers get these keys under {@code agent.resilience} over the usual ones. */
  public TaskFleet(SoakStores chosen, long seed, String... workerSettings) throws IOException {
    stores = chosen.types();
    database = chosen.startDatabase();
    this.workerSettings = List.of(workerSettings);
    ledger = new TaskLedger(seed);
    for (String store : stores) {
      String[] properties =
          properties("scheduler.enabled=false", "store.timeout=30s").toArray(String[]::new);
      clients.put(store, TaskApplication.start(store, properties));
    }
  }

  /** Leases and settling are short, but leave room for a JVM that shares two cores. */
  private List<String> properties(String... settings) {
    List<String> properties =
        SoakStores.properties(
            redis,
            database,
            List.of(
                "store.timeout=2s",
                "scheduler.poll-interval=100ms",
                "scheduler.workers=4",
                "defaults.idempotency.lease=3s",
                "defaults.idempotency.settle=200ms",
                "defaults.timeout.attempt=2s"),
            settings);
    properties.add("spring.application.name=tasks");
    properties.add("witness.port=" + ledger.port());
    return properties;
  }

  /** The bean of an application in this JVM, which has no task and only submits and reads. */
  AgentTasks tasks(String store) {
    return clients.get(store).getBean(AgentTasks.class);
  }

  List<Process> workers() {
    return List.copyOf(workers);
  }

  /** Starts workers, and waits until they run. */
  void start(int count) throws IOException {
    List<String> command = new ArrayList<>(image.command());
    command.add(String.join(",", stores));
    command.addAll(
        properties(
            "tasks.order.retry.initial-delay=50ms",
            "tasks.stubborn.retry.initial-delay=100ms",
            "tasks.stubborn.retry.multiplier=40",
            "tasks.stubborn.retry.jitter=0",
            "tasks.tick.cron=* * * * * *"));
    workerSettings.forEach(setting -> command.add("agent.resilience." + setting));
    for (int i = 0; i < count; i++) {
      Path log = directory.resolve("worker-" + started++ + ".log");
      workers.add(
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start());
    }
    until(() -> ledger.count("ready", stores.get(stores.size() - 1)) == started);
  }

  /** Sends SIGKILL, and fails unless that is what the process died of. */
  void kill(Process worker) {
    workers.remove(worker);
    worker.toHandle().destroyForcibly();
    int exit = worker.onExit().join().exitValue();
    ledger.died(worker.pid());
    if (exit != KILLED) {
      throw new IllegalStateException("The worker had already ended with " + exit);
    }
  }

  /** Fails at once, with the logs, if a worker ends by itself. */
  void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(3))
        .until(
            () -> {
              if (!workers.stream().allMatch(Process::isAlive)) {
                throw new IllegalStateException("A worker has ended:\n" + logs());
              }
              return condition.call();
            });
  }

  private String logs() throws IOException {
    StringBuilder logs = new StringBuilder();
    for (int i = 0; i < started; i++) {
      logs.append(Files.readString(directory.resolve("worker-" + i + ".log")));
    }
    return logs.toString();
  }

  @Override
  public void close() throws IOException {
    workers.forEach(worker -> worker.destroyForcibly().onExit().join());
    clients.values().forEach(ConfigurableApplicationContext::close);
    ledger.close();
    database.close();
    redis.close();
    FileSystemUtils.deleteRecursively(directory);
  }
}
