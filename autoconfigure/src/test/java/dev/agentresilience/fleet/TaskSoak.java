package dev.agentresilience.fleet;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Runs tasks of three effects on three JVMs, with failing attempts and kills, on each store. */
public final class TaskSoak {

  /**
   * What became of one store's runs.
   *
   * @param takenOver attempts whose worker was killed
   * @param unknown dead letters that wait for a person to settle an effect
   * @param breaches runs that are lost, repeated an effect, are done without one, or overlapped
   */
  public record Result(
      String store,
      int done,
      int dead,
      int unknown,
      int attempts,
      int failedAsPlanned,
      int takenOver,
      int effects,
      List<String> breaches) {}

  private final TaskFleet fleet;
  private final int runs;
  private final Random random;

  public TaskSoak(TaskFleet fleet, int runs, long seed) {
    this.fleet = fleet;
    this.runs = runs;
    random = new Random(seed);
  }

  /** Each kill comes at a random point of its own batch, and finds its worker inside a body. */
  public List<Result> run(int kills) throws IOException {
    for (int batch = 0; batch < kills; batch++) {
      fleet.start(3 - fleet.workers().size());
      int from = runs * batch / kills;
      int to = runs * (batch + 1) / kills;
      CompletableFuture<Long> victim = fleet.ledger.holdEntry(1 + random.nextInt(to - from));
      for (int run = from; run < to; run++) {
        for (String store : fleet.stores) {
          fleet.tasks(store).submit("order", "o-" + run, "o-" + run);
        }
      }
      fleet.until(victim::isDone);
      fleet.workers().stream().filter(worker -> worker.pid() == victim.join()).forEach(fleet::kill);
    }
    return fleet.stores.stream().map(this::resultOf).toList();
  }

  private Result resultOf(String store) {
    List<String> breaches = new ArrayList<>();
    List<TaskRun> ended = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      String id = "o-" + run;
      fleet.until(() -> fleet.tasks(store).find(id).map(TaskSoak::hasEnded).orElse(true));
      fleet.tasks(store).find(id).ifPresentOrElse(ended::add, () -> breaches.add(id + " is lost"));
    }
    for (TaskRun run : ended) {
      List<Integer> applied =
          IntStream.rangeClosed(1, 3)
              .mapToObj(step -> fleet.ledger.applied(store, run.id() + "/" + step))
              .toList();
      if (applied.stream().anyMatch(n -> n > 1 || (n == 0 && run.state() == TaskState.DONE))) {
        breaches.add(run + " has the effects " + applied);
      }
    }
    breaches.addAll(fleet.ledger.overlaps());
    List<TaskRun> dead = ended.stream().filter(run -> run.state() == TaskState.DEAD).toList();
    return new Result(
        store,
        ended.size() - dead.size(),
        dead.size(),
        (int) dead.stream().filter(run -> run.lastError().contains("OutcomeUnknown")).count(),
        ended.stream().mapToInt(TaskRun::attempts).sum(),
        fleet.ledger.count("fail", store),
        (int)
            ended.stream()
                .flatMap(run -> run.failures().stream())
                .filter(failure -> failure.error().contains("worker died"))
                .count(),
        fleet.ledger.count("apply", store),
        breaches);
  }

  private static boolean hasEnded(TaskRun run) {
    return run.state() == TaskState.DONE || run.state() == TaskState.DEAD;
  }
}
