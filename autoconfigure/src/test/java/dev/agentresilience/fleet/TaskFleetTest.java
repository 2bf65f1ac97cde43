package dev.agentresilience.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Real JVMs on Redis and on PostgreSQL. The tests share them, and kill more as they go on. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TaskFleetTest {
  private static Instant began;
  @AutoClose private static TaskFleet fleet;

  @BeforeAll
  static void start() throws IOException {
    began = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    // A worker that stalls past its lease is overtaken, which the ledger counts as an overlap.
    fleet = new TaskFleet(SoakStores.USUAL, 1, "scheduler.lease=6s");
    fleet.start(3);
  }

  @Test
  @Order(1)
  void aTickRunsOnceAcrossThreeJvms() {
    int before = fleet.ledger.count("tick", "jdbc");
    fleet.until(
        () ->
            fleet.ledger.count("tick", "jdbc") >= before + 3
                && fleet.ledger.count("tick", "redis") >= 3);
    for (String store : fleet.stores) {
      // Bodies are counted first, so a tick that comes meanwhile can only add to the runs.
      int bodies = fleet.ledger.count("tick", store);
      List<TaskRun> ticks =
          Stream.iterate(began, at -> at.isBefore(Instant.now()), at -> at.plusSeconds(1))
              .flatMap(at -> fleet.tasks(store).find("tick@" + at).stream())
              .toList();
      assertThat(bodies).as(store).isBetween(3, ticks.size());
    }
  }

  @Test
  @Order(2)
  void underKillsEveryRunEndsAndNoEffectIsRepeated() throws IOException {
    List<TaskSoak.Result> results = new TaskSoak(fleet, 100, 1).run(1);
    assertThat(results)
        .allSatisfy(
            result -> {
              assertThat(result.breaches()).isEmpty();
              assertThat(result.done()).isGreaterThan(80);
              assertThat(result.failedAsPlanned()).isGreaterThan(20);
            });
    assertThat(results.stream().mapToInt(TaskSoak.Result::takenOver).sum()).isPositive();
  }

  @Test
  @Order(3)
  void aRunInBackoffOutlivesEveryJvmWithItsTimeAndItsCount() throws IOException {
    Map<String, Instant> dueAt = new HashMap<>();
    for (String store : fleet.stores) {
      fleet.tasks(store).submit("stubborn", "s-1", null);
    }
    for (String store : fleet.stores) {
      dueAt.put(store, afterFailures(store, 2).dueAt());
    }
    fleet.workers().forEach(fleet::kill);
    fleet.start(1);
    Instant up = Instant.now();

    for (String store : fleet.stores) {
      TaskRun run = afterFailures(store, 3);
      Instant due = dueAt.get(store);
      assertThat(run.attempts()).isEqualTo(3);
      assertThat(run.failures().get(2).startedAt())
          .isBetween(due, (due.isAfter(up) ? due : up).plusSeconds(5));
    }
  }

  private static TaskRun afterFailures(String store, int failures) {
    fleet.until(
        () ->
            fleet
                .tasks(store)
                .find("s-1")
                .filter(
                    run -> run.state() == TaskState.WAITING && run.failures().size() >= failures)
                .isPresent());
    return fleet.tasks(store).find("s-1").orElseThrow();
  }
}
