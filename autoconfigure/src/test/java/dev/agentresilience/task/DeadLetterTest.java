package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskRun.Diagnosis;
import dev.agentresilience.effect.EffectKey;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.task.definition.Diagnostician;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeadLetterTest {
  @RegisterExtension final Site site = new Site();
  private final Script effects = Script.of(Payments.RECEIPT);
  private App app;
  private AgentTasks tasks;
  private Payments payments;

  private void start(App configured) {
    app = configured.domain("payments").start();
    tasks = app.get(AgentTasks.class);
    payments = app.get(Payments.class);
    payments.body(effects);
    app.get(Jobs.class).body(Script.of(http(400)));
  }

  private App plain() {
    return site.app(Jobs.class, Payments.class);
  }

  private void restartAfter(Duration downtime) {
    app.close();
    site.passDowntime(downtime);
    start(plain());
  }

  private void chargeThen(Script next) {
    app.get(Jobs.class)
        .body(
            () -> {
              payments.once("o-1", 1);
              payments.notify(Map.of("to", Set.of("ada")));
              try (AgentRun inner = app.resilience().openRun("inner")) {
                payments.keyed(inner.id());
              }
              return next.call();
            });
  }

  private boolean chargeIsOnRecord() {
    String id = new EffectKey(null, "once", null, "o-1").id();
    return site.store.get(new RecordKey("effect", id)).join().current() != null;
  }

  @Test
  void effectsStayOnRecordForAsLongAsTheirRunCanBeReplayed() {
    start(plain());
    chargeThen(Script.of(http(400)));
    tasks.submit("nightly", "n-1", null);
    site.await("n-1", DEAD, 1);

    // This replay dies before it comes to the effects, so it cannot be what keeps them.
    restartAfter(Duration.ofDays(29));
    tasks.replay("n-1");
    site.await("n-1", DEAD, 1);
    restartAfter(Duration.ofDays(29));
    awaitSweep();
    chargeThen(Script.of(true));
    tasks.replay("n-1");

    assertThat(site.await("n-1", DONE, 1).failures()).hasSize(2);
    assertThat(effects.runs()).isEqualTo(3);
    restartAfter(Duration.ofHours(7));
    Site.soon().until(() -> !chargeIsOnRecord());
  }

  private void awaitSweep() {
    Query due = new Query("effect", "held", null, true, null, 1);
    Site.soon().until(() -> site.store.list(due).join().isEmpty());
  }

  @Test
  void anEffectThatARunOnlyReplayedIsKeptForItToo() throws Exception {
    start(plain());
    payments.once("o-1", 1);
    restartAfter(Duration.ofDays(6));
    chargeThen(Script.of(http(400)));
    tasks.submit("nightly", "n-1", null);
    site.await("n-1", DEAD, 1);

    restartAfter(Duration.ofDays(20));
    awaitSweep();
    assertThat(chargeIsOnRecord()).isTrue();
    tasks.discard("n-1");
    restartAfter(Duration.ofHours(7));
    Site.soon().until(() -> !chargeIsOnRecord());
  }

  @Test
  void aHeldEffectOfTheFirstFormatIsRemovedOnceItsRunIsGone() throws Exception {
    RecordKey key = new RecordKey("effect", new EffectKey(null, "once", null, "o-1").id());
    Listing due = new Listing("held", null, Duration.ZERO);
    site.store.putIfAbsent(
        key, new Write("r1", TaskFormatTest.fixture("effect-v1-held"), due, null));
    assertThat(chargeIsOnRecord()).isTrue();
    start(plain());
    Site.soon().until(() -> !chargeIsOnRecord());
  }

  @Test
  void theEffectsOfRunsThatAreDoneKeepTheirOwnRetention() {
    start(plain());
    chargeThen(Script.of(true));
    tasks.submit("nightly", "n-1", null);
    site.await("n-1", DONE, 1);
    restartAfter(Duration.ofDays(7).minusMinutes(1));
    chargeThen(Script.of(true));
    tasks.submit("nightly", "n-2", null);
    site.await("n-2", DONE, 1);
    assertThat(chargeIsOnRecord()).isTrue();

    restartAfter(Duration.ofMinutes(2));
    Site.soon().until(() -> !chargeIsOnRecord());
  }

  @Test
  void afterThirtyDaysADeadLetterCanBeReadButNotReplayed() {
    start(plain());
    chargeThen(Script.of(http(400)));
    tasks.submit("nightly", "old", Map.of("n", 1));
    site.await("old", DEAD, 1);
    restartAfter(Duration.ofMinutes(1));
    tasks.submit("nightly", "young", null);
    site.await("young", DEAD, 1);
    restartAfter(Duration.ofDays(30).minusSeconds(30));

    Site.soon().until(() -> !chargeIsOnRecord());
    assertThat(tasks.deadLetters()).extracting(TaskRun::id).containsExactly("young");
    assertThat(tasks.archive())
        .singleElement()
        .extracting(TaskRun::id, TaskRun::archived, TaskRun::payload, run -> run.failures().size())
        .containsExactly("old", true, "{\"n\":1}", 1);
    assertThatIllegalStateException()
        .isThrownBy(() -> tasks.replay("old"))
        .withMessageContaining("archived");
    tasks.discard("old");
    assertThat(tasks.archive()).isEmpty();
  }

  @Test
  void deadLettersArePagedAndReplayedByTask() {
    start(plain());
    for (int i = 0; i < 250; i++) {
      tasks.submit("nightly", "n-" + i, null);
    }
    // From a process that lacks the task, and so cannot check the payload.
    site.tasks().submit("ship-order", "unfit", List.of());
    site.pass(2);
    Site.soon().until(() -> tasks.deadLetters().size() == 251);

    List<TaskRun> paged = new ArrayList<>(tasks.deadLetters(null, null, 120));
    paged.addAll(tasks.deadLetters(null, paged.get(119), 1_000));
    assertThat(paged).isEqualTo(tasks.deadLetters());

    site.pass(1);
    app.get(Jobs.class).body(Script.of(true));
    assertThat(tasks.replayAll("nightly")).isEqualTo(250);
    site.await("n-249", DONE, 1);
    assertThat(tasks.deadLetters()).extracting(TaskRun::id).containsExactly("unfit");
  }

  @Test
  void onlyADeadLetterIsReplayedOrDiscarded() {
    AgentTasks reader = site.tasks();
    reader.submit("nightly", "n-1", null);
    assertThatIllegalStateException().isThrownBy(() -> reader.replay("n-1"));
    assertThatIllegalStateException().isThrownBy(() -> reader.discard("n-1"));
    assertThatIllegalArgumentException().isThrownBy(() -> reader.replay("none"));
    assertThatIllegalArgumentException().isThrownBy(() -> reader.discard("none"));
    assertThatIllegalArgumentException().isThrownBy(() -> reader.deadLetters(null, null, 1_001));
    site.await("n-1", WAITING, 0);
  }

  @Test
  void aDiagnosisGetsRedactedErrorsAndComesAfterTheAlert() {
    CompletableFuture<Diagnosis> guess = new CompletableFuture<>();
    List<String> asked = new CopyOnWriteArrayList<>();
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    Diagnostician slow =
        (task, errors, output) -> {
          asked.addAll(errors);
          return guess;
        };
    start(
        plain()
            .settings("tasks.nightly.retry.max-attempts=1")
            .bean(Diagnostician.class, slow)
            .bean(AlertChannel.class, alerts::add));
    app.get(Jobs.class).body(Script.of(new IOException("login failed, password=hunter2")));
    tasks.submit("nightly", "n-1", null);
    TaskRun dead = site.await("n-1", DEAD, 1);
    site.pollUntil(
        () ->
            !asked.isEmpty()
                && alerts.stream().anyMatch(alert -> alert.cause() == AlertCause.DEAD_LETTER));
    assertThat(asked).singleElement().asString().contains("login failed").doesNotContain("hunter2");
    assertThat(site.find("n-1").modelsGuess()).isNull();

    site.pass(10);
    guess.complete(new Diagnosis("The password changed", "Set the new one"));
    Site.soon().until(() -> site.find("n-1").modelsGuess() != null);
    assertThat(site.find("n-1"))
        .extracting(TaskRun::modelsGuess, TaskRun::since)
        .containsExactly(guess.join(), dead.since());
  }
}
