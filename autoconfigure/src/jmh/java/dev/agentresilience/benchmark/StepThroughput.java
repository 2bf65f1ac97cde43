package dev.agentresilience.benchmark;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.benchmark.Throughput.Contender;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.context.WorkflowOptions;
import dev.dbos.transact.workflow.Workflow;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/**
 * Recorded steps a second beside DBOS Transact, on one PostgreSQL with durable commits, and then
 * {@link EffectsUnderKills}. Arguments: seconds of warm-up, rounds, kills, steps a run.
 */
public final class StepThroughput {
  private static final int MOST_RUNS = 16;
  private static final String VALUE = "v".repeat(500);

  private StepThroughput() {}

  public static void main(String[] args) throws Exception {
    Duration warmUp = Duration.ofSeconds(args.length > 0 ? Integer.parseInt(args[0]) : 10);
    int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 5;
    int kills = args.length > 2 ? Integer.parseInt(args[2]) : 10;
    int steps = args.length > 3 ? Integer.parseInt(args[3]) : 10;
    LoggingSystem.get(StepThroughput.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    try (PostgresServer postgres = PostgresServer.start("fsync=on", "synchronous_commit=on")) {
      System.out.printf(
          "DBOS Transact %s; fsync %s, synchronous_commit %s%n",
          DBOS.version(),
          postgres.execute("SHOW fsync"),
          postgres.execute("SHOW synchronous_commit"));
      if (rounds > 0) {
        compare(postgres, warmUp, rounds, steps);
      }
      if (kills > 0) {
        EffectsUnderKills.run(postgres, kills);
      }
    }
  }

  private static void compare(PostgresServer postgres, Duration warmUp, int rounds, int steps)
      throws Exception {
    Ours ours = new Ours(steps);
    try (DBOS dbos = new DBOS(DBOSConfig.defaults("steps").withDataSource(pool(postgres)));
        App app =
            App.of()
                .bean(DataSource.class, pool(postgres))
                .bean(Ours.class, ours)
                .settings(
                    "store.type=jdbc",
                    "store.key-prefix=steps",
                    "store.jdbc.initialize-schema=always",
                    "store.timeout=30s",
                    "scheduler.workers=" + MOST_RUNS)
                .startConnected()) {
      PeerSteps peerSteps = new PeerSteps(dbos, steps, new LongAdder());
      Peer peer = dbos.registerProxy(Peer.class, peerSteps);
      dbos.launch();
      for (int runs : List.of(MOST_RUNS, 1)) {
        Throughput.compare(
            "Recorded steps a second, " + runs + " runs of " + steps + " steps at once",
            List.of(
                new Contender("DBOS workflow", runs, thread -> asWorkflow(peer)),
                new Contender("openDurableRun", runs, thread -> ours.asDurableRun(app)),
                new Contender("task", runs, thread -> ours.asTask(app))),
            runs == MOST_RUNS ? warmUp : warmUp.dividedBy(5),
            rounds,
            steps);
      }
      expectRows(postgres, "dbos.operation_outputs", peerSteps.done.sum());
      expectRows(postgres, "agent_resilience_record WHERE kind = 'step'", ours.done.sum());
      System.out.printf(
          "%nEach step has its row. Ours that still have content: %s, of which %d are to keep it%n",
          postgres.execute(
              "SELECT count(*) FROM agent_resilience_record WHERE content LIKE '%vvvvvvvvvv%'"),
          ours.kept.sum());
    }
  }

  /** DBOS keeps one connection to listen on. */
  private static DataSource pool(PostgresServer postgres) {
    return postgres.dataSource(pool -> pool.setMaximumPoolSize(MOST_RUNS + 4));
  }

  private static void expectRows(PostgresServer postgres, String from, long steps) {
    long rows = Long.parseLong(postgres.execute("SELECT count(*) FROM " + from));
    if (rows != steps) {
      throw new IllegalStateException(steps + " steps ran, but there are " + rows + " in " + from);
    }
  }

  private static boolean asWorkflow(Peer peer) {
    try (WorkflowOptions.Guard ignored = new WorkflowOptions(newId()).setContext()) {
      peer.work();
      return true;
    }
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }

  public interface Peer {
    void work();
  }

  public record PeerSteps(DBOS dbos, int steps, LongAdder done) implements Peer {
    @Workflow
    @Override
    public void work() {
      for (int step = 0; step < steps; step++) {
        dbos.runStep(() -> valueOf(done), "step");
      }
    }
  }

  private static String valueOf(LongAdder done) {
    done.increment();
    return VALUE;
  }

  static final class Ours {
    private final int steps;
    private final LongAdder done = new LongAdder();
    private final LongAdder kept = new LongAdder();
    private final Map<String, CompletableFuture<Boolean>> running = new ConcurrentHashMap<>();

    Ours(int steps) {
      this.steps = steps;
    }

    boolean asDurableRun(App app) {
      try (AgentRun run = app.resilience().openDurableRun(newId())) {
        record(run);
        kept.add(steps);
        return true;
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }

    /** A task's last write and the deletion of its content overlap with the next task. */
    boolean asTask(App app) {
      String id = newId();
      CompletableFuture<Boolean> recorded = new CompletableFuture<>();
      running.put(id, recorded);
      app.get(AgentTasks.class).submit("work", id, id);
      return recorded.orTimeout(1, TimeUnit.MINUTES).join();
    }

    @AgentTask
    void work(String id) throws Exception {
      record(AgentRun.current());
      running.remove(id).complete(true);
    }

    private void record(AgentRun run) throws Exception {
      for (int step = 0; step < steps; step++) {
        run.step("step", String.class, () -> valueOf(done));
      }
    }
  }
}
