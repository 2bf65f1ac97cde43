package dev.agentresilience.task;

import static dev.agentresilience.TaskState.CANCELLED;
import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.io.ClassPathResource;

/** What a release has stored must open in every later one. The fixtures never change. */
class TaskFormatTest {
  @RegisterExtension final Site site = new Site();

  static String fixture(String name) throws IOException {
    return new ClassPathResource("formats/" + name + ".json")
        .getContentAsString(StandardCharsets.UTF_8);
  }

  private void store(String id, String json, String list, String task, int dueInSeconds) {
    Listing listing =
        new Listing(list, TaskDefinition.keyOf(task), Duration.ofSeconds(dueInSeconds));
    site.store.putIfAbsent(Site.keyOf(id), new Write("r1", json, listing, null)).join();
  }

  @Test
  void theIdsNeverChange() {
    assertThat(Site.keyOf("n-1"))
        .isEqualTo(new RecordKey("task", "I-CkxlDsYFcyGGbCU8J0UVGgLnj4oj94ejKH4rvRZ3E"));
    assertThat(TaskDefinition.keyOf("Ship-Order"))
        .isEqualTo("IWXrCdUdIYRmwzbNJhJ3AxTvNWuq7jA0-lLypW1OIvg");
  }

  @Test
  void aDeadLetterIsReadWholeAndReplayed() throws Exception {
    store("n-1", fixture("task-v1-dead"), "dead", "ship-order", 0);
    TaskRun dead = site.tasks().deadLetters("acme", null, 1).get(0);
    assertThat(dead.failures())
        .containsExactly(
            new TaskRun.FailedAttempt(
                1,
                Instant.parse("2026-11-05T11:00:00Z"),
                Instant.parse("2026-11-05T11:00:02Z"),
                "Exit code 2, which is permanent"));
    assertThat(dead.output()).isEqualTo("unknown flag\n");
    assertThat(dead.modelsGuess()).isEqualTo(new TaskRun.Diagnosis("A bad flag", "Remove it"));

    App app = site.app(Jobs.class).start();
    app.get(AgentTasks.class).replay("n-1");
    site.await("n-1", DONE, 1);
    assertThat(app.get(Jobs.class).shipped).containsExactly(new Jobs.Order("a-1", 2, Set.of()));
  }

  @Test
  void aRunWithAnAddressOfItsOwnIsFoundThroughItsEntryAndFinished() throws Exception {
    store("acme\nn-1", fixture("task-v2-shared-id"), "queue", "nightly", 0);
    Listing shared = new Listing("shared", Site.keyOf("n-1").id(), Duration.ofDays(1));
    RecordKey entry = new RecordKey("task-id", Site.keyOf("acme\nn-1").id());
    site.store.putIfAbsent(entry, new Write("r1", fixture("task-id-v1"), shared, null)).join();

    site.app(Jobs.class).start();

    assertThat(site.await("n-1", DONE, 1).scope()).isEqualTo("acme");
  }

  @Test
  void aCancellationAResultAndAnAnnouncementAreReadWhole() throws Exception {
    store("n-1", fixture("task-v2-cancelled"), "stopping", "nightly", 0);
    site.store
        .putIfAbsent(Site.keyOf("n-2"), new Write("r1", fixture("task-v1-result"), null, null))
        .join();
    Listing committing = new Listing("committing", null, Duration.ZERO);
    site.store
        .putIfAbsent(
            new RecordKey("task-submit", "a"),
            new Write("r1", fixture("task-submit-v1"), committing, null))
        .join();
    AgentTasks tasks = site.app(Jobs.class).start().get(AgentTasks.class);

    site.pollUntil(() -> tasks.find("n-3").isPresent());
    site.pollUntil(
        () -> !site.store.get(Site.keyOf("n-1")).join().current().revision().equals("r1"));
    tasks.replay("n-3");

    assertThat(site.await("n-1", CANCELLED, 1).cancelledBy()).isEqualTo("ada");
    assertThat(tasks.result("n-2", Jobs.Order.class)).contains(new Jobs.Order("a-1", 2, Set.of()));
    assertThat(site.find("n-3").dueAt()).isEqualTo("2060-01-01T00:00:00Z");
  }

  @Test
  void aRequestForAnUndoIsCarriedOutAndItsDeadLetterCanBeReplayed() throws Exception {
    store("n-1", fixture("task-v2-undoing"), "queue", "nightly", 0);
    AgentTasks tasks = site.app(Jobs.class).start().get(AgentTasks.class);

    site.pollUntil(() -> site.find("n-1").state() == TaskState.UNDONE);
    assertThat(site.find("n-1").undoneBy()).isEqualTo("ada");
    tasks.replay("n-1");

    site.pollUntil(() -> site.find("n-1").state() == TaskState.DONE);
  }

  @Test
  void aShortPageFetchesFewRecordsAndReadsOnPastNewerOnes() throws Exception {
    store("newer", "{\"v\":99}", "dead", "ship-order", -2);
    store("n-1", fixture("task-v1-dead"), "dead", "ship-order", -1);
    List<Integer> fetched = new CopyOnWriteArrayList<>();
    ProxyFactory watched = new ProxyFactory(site.store);
    watched.setInterfaces(RecordStore.class);
    watched.addAdvice(
        (MethodInterceptor)
            call -> {
              if (call.getArguments()[0] instanceof Query query && query.state().equals("dead")) {
                fetched.add(query.limit());
              }
              return call.proceed();
            });
    App app =
        site.appOn((RecordStore) watched.getProxy()).settings("scheduler.enabled=false").start();

    assertThat(app.get(AgentTasks.class).deadLetters(null, null, 1))
        .extracting(TaskRun::id)
        .containsExactly("n-1");
    assertThat(fetched).containsExactly(1, 1);
  }

  @Test
  void aRunningRunHoldsItsTasksTurnUntilItIsTakenOver() throws Exception {
    store("n-1", fixture("task-v1-running"), "queue", "nightly", 30);
    Write turn = new Write("r1", fixture("task-turn-v1"), null, null);
    site.store
        .putIfAbsent(new RecordKey("task-turn", TaskDefinition.keyOf("nightly")), turn)
        .join();
    site.tasks().submit("nightly", "n-2", null);
    site.app(Jobs.class).settings("tasks.nightly.cron=@yearly").start();
    Site.soon().until(() -> site.time.now().plusMillis(500).equals(site.find("n-2").dueAt()));

    site.pass(30);
    site.pollUntil(() -> site.find("n-1").state() == DONE && site.find("n-2").state() == DONE);
    assertThat(site.find("n-1").attempts()).isEqualTo(3);
  }

  @Test
  void newerAndDamagedRecordsAreLeftUntouchedAndHoldUpNoOthers() throws Exception {
    List<String> unreadable =
        List.of(
            fixture("task-v1-running").replace("\"v\":1", "\"v\":99"),
            "{}",
            "null",
            "[",
            "{\"v\":1,\"state\":\"LATER\"}",
            "{\"v\":1,\"state\":null}");
    for (int i = 0; i < 200; i++) {
      store("odd-" + i, unreadable.get(i % unreadable.size()), "queue", "nightly", -1);
    }
    site.tasks().submit("nightly", "n-2", null);
    site.app(Jobs.class).start();

    site.await("n-2", DONE, 1);
    for (int i = 0; i < unreadable.size(); i++) {
      String id = "odd-" + i;
      assertThat(site.store.get(Site.keyOf(id)).join().current().revision()).isEqualTo("r1");
      assertThatIllegalStateException().isThrownBy(() -> site.tasks().find(id));
    }
  }
}
