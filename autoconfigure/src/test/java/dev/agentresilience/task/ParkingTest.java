package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.NEEDS_APPROVAL;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

class ParkingTest {
  @RegisterExtension final Site site = new Site();
  private final List<Long> paid = new CopyOnWriteArrayList<>();
  private final List<Alert> alerts = new CopyOnWriteArrayList<>();
  private App app;
  private Refunds refunds;

  static class Refunds {
    private final List<Long> paid;
    private final Script refusedOnce = Script.of(Script.http(400), true);

    Refunds(List<Long> paid) {
      this.paid = paid;
    }

    @AgentTool(effect = Effect.ONCE, approveWhen = "#cents > 100")
    public long refund(long cents) {
      paid.add(cents);
      return cents;
    }

    @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "true")
    public long refundOrder(String order, long cents) {
      paid.add(cents);
      return cents;
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public String read(String file) {
      return file;
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public String list(String folder) {
      return folder;
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public Object attempt() throws Exception {
      return refusedOnce.call();
    }
  }

  private void start(Callable<Object> body, String... settings) {
    Jobs jobs = new Jobs();
    jobs.body(body);
    app =
        site.app()
            .bean(Jobs.class, jobs)
            .bean(Refunds.class, new Refunds(paid))
            .bean(AlertChannel.class, alerts::add)
            .settings("scheduler.workers=1")
            .settings(settings);
    app.start();
    refunds = app.get(Refunds.class);
  }

  private void submit(String id) {
    app.get(AgentTasks.class).submit("nightly", id, null);
  }

  private String request() {
    return app.get(Approvals.class).pending().get(0).id();
  }

  @Test
  void aRunWaitsWithoutAThreadOrAnAttemptAndIsNotAskedAgainForWhatItHasDone() {
    Script then = Script.of(new IOException(), true);
    start(() -> List.of(refunds.refund(50), refunds.refund(500), then.call()));
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
    app.get(AgentTasks.class).submit("ship-order", "on-the-only-worker", null);
    site.await("on-the-only-worker", DONE, 1);

    app.get(Approvals.class).approve(request(), "ada");
    site.await("n-1", WAITING, 1);
    site.passBackoff("n-1");
    site.await("n-1", DONE, 2);
    assertThat(paid).containsExactly(50L, 500L);
  }

  @Test
  void aRunThatIsDoneDuringAnOutageWithdrawsItsRequestAfterIt() {
    SwitchedStore connection = site.connection();
    Jobs jobs = new Jobs();
    CompletableFuture<String> asked = new CompletableFuture<>();
    jobs.body(
        () -> {
          ApprovalRequiredException request =
              catchThrowableOfType(ApprovalRequiredException.class, () -> refunds.refund(500));
          connection.down(true);
          return asked.complete(request.approvalId());
        });
    app =
        site.appOn(connection)
            .bean(Jobs.class, jobs)
            .bean(Refunds.class, new Refunds(paid))
            .start();
    refunds = app.get(Refunds.class);
    Approvals elsewhere =
        site.app().settings("scheduler.enabled=false").start().get(Approvals.class);
    submit("n-1");
    site.pollUntil(asked::isDone);
    assertThat(elsewhere.pending()).hasSize(1);

    connection.down(false);

    site.pollUntil(() -> elsewhere.pending().isEmpty());
    assertThat(elsewhere.find(asked.join()).orElseThrow().state())
        .isEqualTo(Approval.State.WITHDRAWN);
  }

  /** Approves whatever the run asks for, and gives the tools in the order in which they asked. */
  private List<String> approveUntilDone() {
    List<String> asked = new ArrayList<>();
    Approvals approvals = app.get(Approvals.class);
    submit("n-1");
    site.pollUntil(
        () -> {
          if (site.find("n-1").state() == NEEDS_APPROVAL) {
            for (Approval request : approvals.pending()) {
              asked.add(request.tool());
              approvals.approve(request.id(), "ada");
            }
          }
          return site.find("n-1").state() == DONE || asked.size() > 10;
        });
    return asked;
  }

  @Test
  void aToolWithoutAnEffectIsReplayedAtARetry() {
    Script then = Script.of(new IOException(), true);
    start(() -> List.of(refunds.read("a"), then.call()), "tasks.nightly.retry.initial-delay=1s");
    assertThat(approveUntilDone()).containsExactly("read");
  }

  @Test
  void twoToolsWithoutAnEffectTakeTwoDecisions() {
    start(() -> refunds.read("a") + refunds.list("b"));
    assertThat(approveUntilDone()).containsExactly("read", "list");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void soDoTwoIdenticalCallsUnlessTheirRunRecordsNothing(boolean inInnerRuns) {
    Callable<Object> read =
        () -> {
          try (AgentRun inner = inInnerRuns ? app.resilience().openRun("inner") : null) {
            return refunds.read("a");
          }
        };
    start(() -> List.of(read.call(), read.call()));
    assertThat(approveUntilDone()).hasSize(inInnerRuns ? 3 : 2);
  }

  @Test
  void aCallThatWasNotAppliedOrOnlyAskedLeavesItsApprovalToTheNext() {
    start(
        () -> {
          assertThat(catchThrowable(refunds::attempt)).isNotNull();
          return refunds.attempt();
        });
    assertThat(approveUntilDone()).containsExactly("attempt");
  }

  @Test
  void requestsInACompositeErrorParkTheRun() {
    start(
        () ->
            Mono.whenDelayError(
                    Mono.fromCallable(() -> refunds.refund(500)),
                    Mono.fromCallable(() -> refunds.refund(600)))
                .block());
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
  }

  @Test
  void aDecisionMadeElsewhereWhileAllWorkersAreDownWakesIt() {
    Callable<Object> body = () -> app.get(Refunds.class).refund(500);
    start(body);
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
    String request = request();
    app.close();

    site.app()
        .settings("scheduler.enabled=false")
        .start()
        .get(Approvals.class)
        .approve(request, "ada");
    start(body);
    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(paid).containsExactly(500L);
  }

  @Test
  void aDecisionBetweenTheRequestAndTheParkingIsNotLostNorOneInAnInnerRun() throws Exception {
    Gate gate = site.gate();
    start(
        () -> {
          try (AgentRun inner = app.resilience().openRun("inner")) {
            return refunds.refund(500) + inner.id();
          } catch (ApprovalRequiredException asked) {
            gate.call();
            throw new IllegalStateException(asked);
          }
        });
    submit("n-1");
    gate.awaitArrival();
    app.get(Approvals.class).approve(request(), "ada");
    site.pass(5);
    gate.open(true);

    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(site.time.nanos()).isLessThan(Duration.ofMinutes(10).toNanos());
    assertThat(site.find("n-1").attempts()).isOne();
    assertThat(paid).containsExactly(500L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRequestFromAThreadOutsideTheRunWakesItToo(boolean decidedBeforeParking) throws Exception {
    Gate gate = site.gate();
    start(
        () -> {
          try {
            return CompletableFuture.supplyAsync(() -> refunds.refundOrder("o-1", 500)).join();
          } finally {
            gate.call();
          }
        });
    submit("n-1");
    gate.awaitArrival();
    if (!decidedBeforeParking) {
      gate.open(true);
      site.await("n-1", NEEDS_APPROVAL, 0);
    }
    app.get(Approvals.class).approve(request(), "ada");
    gate.open(true);

    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(site.time.nanos()).isLessThan(Duration.ofMinutes(10).toNanos());
    assertThat(paid).containsExactly(500L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDenialLeavesNoAlertOpenThatWouldHideALaterFailure(boolean taskRefuses) {
    Script first = Script.of(true, true, new IOException());
    start(
        () -> {
          try {
            return List.of(first.call(), refunds.refund(500));
          } catch (CallRejectedException denied) {
            throw taskRefuses ? new ToolRefusedException("There is no refund") : denied;
          }
        });
    submit("denied");
    site.await("denied", NEEDS_APPROVAL, 0);
    site.pollUntil(() -> !heard(AlertCause.APPROVAL_WAITING).isEmpty());
    app.get(Approvals.class).deny(request(), "ada");
    site.pollUntil(() -> !heard(AlertCause.DEAD_LETTER).isEmpty());
    app.get(AgentTasks.class).discard("denied");
    site.pollUntil(() -> alerts.stream().filter(Alert::resolved).count() == 2);

    submit("broken");
    site.pollUntil(() -> !heard(AlertCause.TASK_FAILING).isEmpty());
    assertThat(heard(AlertCause.TASK_FAILING).get(0).detail()).contains("broken");
  }

  private List<Alert> heard(AlertCause cause) {
    return alerts.stream().filter(alert -> alert.cause() == cause).toList();
  }

  @Test
  void aDenialMakesADeadLetter() {
    start(() -> refunds.refund(500));
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
    app.get(Approvals.class).deny(request(), "ada");
    assertThat(site.await("n-1", DEAD, 1).lastError()).contains("CallRejectedException");
    assertThat(paid).isEmpty();
  }

  @Test
  void eachRequestThatExpiresCostsAnAttempt() {
    start(() -> refunds.refund(500), "approval.valid-for=1m", "tasks.nightly.retry.max-attempts=2");
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
    String first = request();
    site.pass(62);
    site.await("n-1", NEEDS_APPROVAL, 1);
    assertThat(request()).isNotEqualTo(first);
    site.pass(62);
    assertThat(site.await("n-1", DEAD, 2).lastError()).contains("approval expired");
  }

  @Test
  void aRunThatIsNeverToldStartsAgainAfterItsRequestsExpiry() {
    start(Script.of(new ApprovalRequiredException("asked", "unknown", site.time.now()), true));
    submit("n-1");
    site.await("n-1", NEEDS_APPROVAL, 0);
    site.pass(600);
    site.pollUntil(() -> site.find("n-1").state() == DONE);
  }
}
