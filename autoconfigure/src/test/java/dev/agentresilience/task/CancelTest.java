package dev.agentresilience.task;

import static dev.agentresilience.TaskState.CANCELLED;
import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.SwitchedStore;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;

/** {@code site.tasks()} is another application, which has no task. */
class CancelTest {

  @RegisterExtension final Site site = new Site();

  private final AtomicInteger arrived = new AtomicInteger();
  private final CompletableFuture<Throwable> next = new CompletableFuture<>();

  private void assertNextCallWasRejected() throws Exception {
    assertThat(next.get(60, TimeUnit.SECONDS))
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            rejection -> assertThat(rejection.reason()).isEqualTo(RejectionReason.INTERRUPTED));
    assertThat(arrived).hasValue(0);
  }

  private boolean isStopping(String id) {
    return site.store.get(Site.keyOf(id)).join().current().json().contains("stoppingUnder");
  }

  @Test
  void aWaitingRunNeverStartsAndKeepsItsIdForTheRetention() {
    App app = site.app(Jobs.class).settings("tasks.nightly.retention=1m").start();
    AgentTasks tasks = app.get(AgentTasks.class);
    app.get(Jobs.class).body(arrived::incrementAndGet);
    tasks.submit("nightly", "n-1", null, site.time.now().plusSeconds(5));

    tasks.cancel("n-1", "ada");
    tasks.cancel("n-1", "bob");
    tasks.submit("nightly", "n-1", null);
    site.pass(59);

    assertThat(site.await("n-1", CANCELLED, 0).cancelledBy()).isEqualTo("ada");
    assertThat(arrived).hasValue(0);
    assertThatIllegalStateException().isThrownBy(() -> tasks.replay("n-1"));
    MeterRegistry meters = app.get(MeterRegistry.class);
    assertThat(
            meters
                .get("agent.task.runs")
                .tags("task", "nightly", "outcome", "cancelled")
                .counter()
                .count())
        .isEqualTo(1);
    site.pass(1);
    assertThat(tasks.find("n-1")).isEmpty();
  }

  @Test
  void aDeadLetterCanBeCancelledAndARunThatIsDoneCannot() {
    AgentTasks tasks = site.app(Jobs.class).start().get(AgentTasks.class);
    site.tasks().submit("ship-order", "dead", "no order");
    tasks.submit("nightly", "done", null);
    site.pass(1);
    site.await("dead", DEAD, 1);
    site.await("done", DONE, 1);

    assertThatIllegalArgumentException().isThrownBy(() -> tasks.cancel("dead", " "));
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.cancel("none", "ada"));
    assertThatIllegalStateException().isThrownBy(() -> tasks.cancel("done", "ada"));
    tasks.cancel("dead", "ada");

    site.await("dead", CANCELLED, 1);
    assertThat(tasks.deadLetters()).isEmpty();
  }

  @Test
  void anEffectInFlightIsNotInterruptedAndIsRecorded() throws Exception {
    App app =
        site.app(Jobs.class, Payments.class)
            .domain("payments", "timeout.attempt=5m", "timeout.total=5m")
            .settings("scheduler.lease=6s")
            .start();
    Payments payments = app.get(Payments.class);
    Gate bank = payments.body(site.gate());
    app.get(Jobs.class)
        .body(
            () -> {
              payments.once("o-1", 1);
              Thread.interrupted();
              return next.complete(
                  catchThrowable(
                      () -> app.resilience().call("payments", arrived::incrementAndGet)));
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    bank.awaitArrival();

    site.tasks().cancel("n-1", "ada");
    site.pass(20);
    assertThat(bank.holding()).isEqualTo(1);
    assertThat(isStopping("n-1")).as("its worker still renews the lease").isTrue();
    bank.open(Payments.RECEIPT);

    assertNextCallWasRejected();
    assertThat(site.await("n-1", CANCELLED, 1).failures()).isEmpty();
    assertThat(isStopping("n-1")).isFalse();
    assertThat(payments.once("o-1", 1)).isEqualTo(Payments.RECEIPT);
    assertThat(bank.entered()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"effect", "model"})
  void noCostlyCallStartsEvenBeforeTheNextPoll(String kind) throws Exception {
    ChatModel model =
        prompt ->
            new ChatResponse(
                List.of(
                    new Generation(new AssistantMessage("answer " + arrived.incrementAndGet()))));
    App app =
        site.app(Jobs.class, Payments.class)
            .bean(ChatModel.class, model)
            .domain("payments")
            .start();
    Payments payments = app.get(Payments.class);
    payments.body(arrived::incrementAndGet);
    Gate before = site.gate();
    app.get(Jobs.class)
        .body(
            () -> {
              before.call();
              return next.complete(
                  catchThrowable(
                      kind.equals("effect")
                          ? () -> payments.blind("o-1", "")
                          : () -> app.get(ChatModel.class).call("Hello")));
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    before.awaitArrival();

    site.tasks().cancel("n-1", "ada");
    before.open(true);

    assertNextCallWasRejected();
    site.await("n-1", CANCELLED, 1);
    assertThat(app.get(AgentTasks.class).result("n-1", Object.class)).isEmpty();
  }

  @Test
  void aBodyIsInterruptedAtOnceByItsOwnProcessAndAtTheNextPollByAnother() throws Exception {
    App app = site.app(Jobs.class).start();
    Gate gate = app.get(Jobs.class).body(site.gate());
    app.get(AgentTasks.class).submit("nightly", "own", null);
    app.get(AgentTasks.class).submit("nightly", "other", null);
    gate.awaitArrival();
    gate.awaitArrival();

    app.get(AgentTasks.class).cancel("own", "ada");
    site.tasks().cancel("other", "ada");
    Site.soon().until(() -> !isStopping("own"));
    assertThat(gate.holding()).isEqualTo(1);
    site.pass(1);

    Site.soon().until(() -> !isStopping("other"));
    site.pass(300);
    site.await("own", CANCELLED, 1);
    site.await("other", CANCELLED, 1);
    assertThat(gate.entered()).isEqualTo(2);
  }

  @Test
  void anotherProcessEndsACancelledRunWhoseWorkerIsGone() throws Exception {
    SwitchedStore connection = site.connection();
    App lost = site.appOn(connection, Jobs.class).settings("scheduler.lease=6s").start();
    Gate gate = lost.get(Jobs.class).body(site.deafGate());
    lost.get(AgentTasks.class).submit("nightly", "n-1", null);
    gate.awaitArrival();
    connection.down(true);
    site.app(Jobs.class).start().get(Jobs.class).body(arrived::incrementAndGet);

    site.tasks().cancel("n-1", "ada");
    site.pollUntil(() -> !isStopping("n-1"));
    connection.down(false);
    gate.open(true);

    site.await("n-1", CANCELLED, 1);
    assertThat(arrived).hasValue(0);
  }

  @Test
  void aTenantCancelsAndReadsOnlyItsOwn() {
    ThreadLocal<String> tenant = new ThreadLocal<>();
    AgentTasks tasks =
        site.app(TaskResultTest.Answers.class)
            .bean(AgentScope.class, tenant::get)
            .start()
            .get(AgentTasks.class);
    tenant.set("acme");
    tasks.submit("echo", "done", "secret");
    tasks.submit("echo", "later", "a", site.time.now().plusSeconds(60));
    site.await("done", DONE, 1);

    tenant.set("other");
    assertThat(tasks.result("done", String.class)).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.cancel("later", "eve"));
    tasks.submit("echo", "later", "b", site.time.now().plusSeconds(60));
    tasks.cancel("later", "eve");
    assertThat(tasks.find("later").orElseThrow().state()).isEqualTo(CANCELLED);

    tenant.set("acme");
    assertThat(tasks.find("later").orElseThrow().state()).isEqualTo(WAITING);
    assertThat(tasks.result("done", String.class)).contains("secret");
  }
}
