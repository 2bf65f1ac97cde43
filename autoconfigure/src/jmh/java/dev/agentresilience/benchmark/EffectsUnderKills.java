package dev.agentresilience.benchmark;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.TaskState;
import dev.agentresilience.fleet.TaskApplication;
import dev.agentresilience.fleet.TaskApplication.Witness;
import dev.agentresilience.fleet.TaskLedger;
import dev.agentresilience.fleet.WorkerImage;
import dev.agentresilience.testing.PostgresServer;
import dev.dbos.transact.DBOS;
import dev.dbos.transact.StartWorkflowOptions;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.workflow.Workflow;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.FileSystemUtils;

/**
 * Counts the effects that DBOS Transact and this starter repeat. One child JVM holds both, so each
 * kill hits both. Each child begins new runs, and resumes those that earlier kills have cut short.
 */
public final class EffectsUnderKills {
  private static final int RUNS = 4;
  private static final int EFFECTS = 20;

  /** How an effect is written. */
  public enum Way {
    DBOS_STEP,
    DBOS_STEP_THAT_LOOKS_FIRST,
    OUR_STEP,
    ONCE,
    ONCE_WITH_RECONCILE;

    boolean isPeers() {
      return this == DBOS_STEP || this == DBOS_STEP_THAT_LOOKS_FIRST;
    }

    /** Those that the child of this number begins. */
    Stream<String> runsOf(int child) {
      return IntStream.range(0, RUNS).mapToObj(run -> this + "-" + child + "-" + run);
    }

    Stream<String> runsBefore(int child) {
      return IntStream.range(0, child).boxed().flatMap(this::runsOf);
    }

    static Way of(String run) {
      return valueOf(run.substring(0, run.indexOf('-')));
    }
  }

  private EffectsUnderKills() {}

  static void run(PostgresServer postgres, int kills) throws Exception {
    Path directory = Files.createTempDirectory("effects-under-kills");
    WorkerImage image =
        new WorkerImage(directory, Child.class, "transact-", "cron-utils", "kotlin-stdlib");
    Random random = new Random(1);
    try (TaskLedger ledger = new TaskLedger(1)) {
      for (int child = 0; child <= kills; child++) {
        List<String> command = new ArrayList<>(image.command());
        command.addAll(List.of(postgres.url(), "" + ledger.port(), "" + child, "" + kills));
        Process process =
            new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(directory.resolve("log").toFile()))
                .start();
        try {
          int told = child + 1;
          await()
              .pollInterval(Duration.ofMillis(5))
              .atMost(Duration.ofMinutes(2))
              .until(() -> ledger.count("ready", "jdbc") == told || !process.isAlive());
          if (!process.isAlive()) {
            throw new IllegalStateException(Files.readString(directory.resolve("log")));
          }
          Thread.sleep(random.nextInt(100));
        } finally {
          process.destroyForcibly().onExit().join();
        }
      }
      print(ledger, kills);
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
  }

  private static void print(TaskLedger ledger, int kills) {
    System.out.printf(
        "%n%d kills, %d runs of %d effects each way%n  %-28s %8s %8s %8s %12s%n",
        kills, kills * RUNS, EFFECTS, "", "applied", "repeated", "missing", "dead letters");
    for (Way way : Way.values()) {
      List<Integer> counts =
          way.runsBefore(kills)
              .flatMap(EffectsUnderKills::effectsOf)
              .map(effect -> ledger.applied("jdbc", effect))
              .toList();
      System.out.printf(
          "  %-28s %8d %8d %8d %12d%n",
          way,
          counts.stream().filter(count -> count > 0).count(),
          counts.stream().mapToInt(count -> Math.max(0, count - 1)).sum(),
          counts.stream().filter(count -> count == 0).count(),
          ledger.count("dead:" + way, "jdbc"));
    }
  }

  private static Stream<String> effectsOf(String run) {
    return IntStream.range(0, EFFECTS).mapToObj(effect -> run + "/" + effect);
  }

  /**
   * Arguments: the database, the ledger's port, its number, and that of the last, which only
   * resumes.
   */
  public static final class Child {
    private static final CountDownLatch PAST_FIRST_EFFECT =
        new CountDownLatch(Way.values().length * RUNS);
    private static volatile int number;

    private Child() {}

    public static void main(String[] args) {
      try {
        number = Integer.parseInt(args[2]);
        work(args[0], args[1], args[2].equals(args[3]));
        System.in.transferTo(OutputStream.nullOutputStream());
      } catch (Exception | LinkageError failure) {
        failure.printStackTrace(System.err);
      }
      System.exit(1);
    }

    private static void work(String url, String port, boolean isLast) throws Exception {
      ApplicationContext ours = start(url, port);
      Witness witness = ours.getBean(Witness.class);
      AgentTasks tasks = ours.getBean(AgentTasks.class);
      DBOS dbos =
          new DBOS(
              DBOSConfig.defaults("kills")
                  .withDatabaseUrl(url)
                  .withDbUser(PostgresServer.USER)
                  .withDbPassword("unused")
                  .withAppVersion("1"));
      Peer peer = dbos.registerProxy(Peer.class, new PeerEffects(dbos, witness));
      dbos.launch();
      for (Way way : Way.values()) {
        for (String run : (isLast ? way.runsBefore(number) : way.runsOf(number)).toList()) {
          if (isLast && way.isPeers()) {
            dbos.getResult(run);
          } else if (isLast) {
            if (awaitEnd(tasks, run) == TaskState.DEAD) {
              witness.tell("dead:" + way, run);
            }
          } else if (way.isPeers()) {
            dbos.startWorkflow(() -> peer.work(run), new StartWorkflowOptions(run));
          } else {
            tasks.submit("work", run, run);
          }
        }
      }
      if (!isLast) {
        PAST_FIRST_EFFECT.await();
      }
      witness.tell("ready", "-");
    }

    private static ApplicationContext start(String url, String port) {
      Stream<String> settings =
          Stream.of(
                  "store.key-prefix=kills",
                  "store.jdbc.url=" + url,
                  "store.jdbc.initialize-schema=always",
                  "store.timeout=10s",
                  "scheduler.workers=64",
                  "scheduler.poll-interval=100ms",
                  "scheduler.lease=5s",
                  "tasks.work.retry.max-attempts=20",
                  "tasks.work.retry.initial-delay=200ms",
                  "defaults.idempotency.lease=4s",
                  "defaults.idempotency.settle=200ms",
                  "defaults.timeout.attempt=4s")
              .map(setting -> "agent.resilience." + setting);
      String[] properties =
          Stream.concat(settings, Stream.of("witness.port=" + port)).toArray(String[]::new);
      return TaskApplication.start("jdbc", properties, Witness.class, Tools.class, Tasks.class);
    }

    private static TaskState awaitEnd(AgentTasks tasks, String run) throws InterruptedException {
      while (true) {
        TaskState state = tasks.find(run).orElseThrow().state();
        if (state == TaskState.DONE || state == TaskState.DEAD) {
          return state;
        }
        Thread.sleep(100);
      }
    }

    /**
     * This child's own runs set out together after their first effect, so that its kill finds all
     * under way.
     */
    static void perform(String run, Performer performer) throws Exception {
      boolean waits = Way.of(run).runsOf(number).anyMatch(run::equals);
      for (String effect : effectsOf(run).toList()) {
        performer.perform(effect);
        if (waits) {
          waits = false;
          PAST_FIRST_EFFECT.countDown();
          PAST_FIRST_EFFECT.await();
        }
      }
    }
  }

  interface Performer {
    Object perform(String effect) throws Exception;
  }

  public interface Peer {
    void work(String run) throws Exception;
  }

  public record PeerEffects(DBOS dbos, Witness witness) implements Peer {
    @Workflow
    @Override
    public void work(String run) throws Exception {
      boolean looksFirst = Way.of(run) == Way.DBOS_STEP_THAT_LOOKS_FIRST;
      Child.perform(run, effect -> dbos.runStep(() -> apply(effect, looksFirst), "effect"));
    }

    private String apply(String effect, boolean looksFirst) throws IOException {
      return looksFirst && !witness.tell("find", effect).equals("0")
          ? "found"
          : witness.tell("apply", effect);
    }
  }

  static class Tools {
    private final Witness witness;

    Tools(Witness witness) {
      this.witness = witness;
    }

    @AgentTool(effect = Effect.ONCE)
    public String once(String effect) throws IOException {
      return witness.tell("apply", effect);
    }

    @AgentTool(effect = Effect.ONCE, reconcile = "find")
    public String reconciled(String effect) throws IOException {
      return witness.tell("apply", effect);
    }

    Reconciliation<String> find(String effect) throws IOException {
      return witness.tell("find", effect).equals("0")
          ? Reconciliation.notApplied()
          : Reconciliation.applied("found");
    }
  }

  record Tasks(Tools tools, Witness witness) {
    @AgentTask
    public void work(String run) throws Exception {
      Child.perform(
          run,
          effect ->
              switch (Way.of(run)) {
                case ONCE -> tools.once(effect);
                case ONCE_WITH_RECONCILE -> tools.reconciled(effect);
                default ->
                    AgentRun.current()
                        .step("effect", String.class, () -> witness.tell("apply", effect));
              });
    }
  }
}
