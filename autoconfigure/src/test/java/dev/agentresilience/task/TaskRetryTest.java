package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.RUNNING;
import static dev.agentresilience.TaskState.WAITING;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RepairFailedException;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskRun.FailedAttempt;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.Script;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TaskRetryTest {
  @RegisterExtension final Site site = new Site();
  private App app;

  private <T extends Callable<Object>> T start(T body, String... settings) {
    app = site.app(Jobs.class).settings(settings).start();
    return app.get(Jobs.class).body(body);
  }

  private void submit(String id) {
    app.get(AgentTasks.class).submit("nightly", id, null);
  }

  @Test
  void aRunInBackoffOutlivesItsProcessAndStartsAtItsStoredTime() {
    start(Script.outage());
    submit("n-1");
    site.await("n-1", WAITING, 1);
    site.passBackoff("n-1");
    TaskRun waiting = site.await("n-1", WAITING, 2);
    app.close();

    site.passDowntime(Duration.between(site.time.now(), waiting.dueAt()).minusSeconds(10));
    start(Script.outage());
    site.pass(9);
    site.passBackoff("n-1");
    assertThat(site.await("n-1", WAITING, 3).failures().get(2).startedAt())
        .isBetween(waiting.dueAt(), waiting.dueAt().plusSeconds(10));
  }

  @Test
  void onlyAFailureThatIsKnownToBePermanentEndsARunAtOnce() {
    FailureClassifier classifier =
        thrown -> thrown instanceof ArithmeticException ? Failure.permanent() : null;
    app = site.app(Jobs.class).bean(FailureClassifier.class, classifier).start();
    List<Throwable> permanent =
        List.of(
            http(400),
            new CompletionException(http(404)),
            new FileNotFoundException(),
            new ArithmeticException(),
            new IdempotencyConflictException("other arguments"),
            new IllegalStateException(new CallRejectedException(RejectionReason.DENIED, "no")),
            new CallRejectedException(RejectionReason.NO_KEY, "none"));
    List<Throwable> retried =
        List.of(
            http(503),
            http(402),
            new IOException(),
            new NullPointerException(),
            new StackOverflowError(),
            new InterruptedException(),
            new RepairFailedException("still wrong", "", List.of(), false),
            new CallRejectedException(RejectionReason.BREAKER_OPEN, "open"),
            new CallRejectedException(RejectionReason.RUN_BUDGET, "used up"));
    for (int i = 0; i < permanent.size(); i++) {
      failWith(permanent.get(i), "permanent-" + i);
      site.await("permanent-" + i, DEAD, 1);
    }
    for (int i = 0; i < retried.size(); i++) {
      failWith(retried.get(i), "retried-" + i);
      site.await("retried-" + i, WAITING, 1);
    }
  }

  private void failWith(Throwable failure, String id) {
    app.get(Jobs.class)
        .body(
            () -> {
              if (failure instanceof Error error) {
                throw error;
              }
              throw (Exception) failure;
            });
    submit(id);
  }

  @Test
  void aServersWaitIsNeverShortenedAndTheCapComesBeforeTheJitter() {
    start(
        Script.of(http(429, "Retry-After", "600"), new IOException()),
        "tasks.nightly.retry.max-delay=90s");
    submit("n-1");
    site.await("n-1", WAITING, 1);
    assertThat(site.passBackoff("n-1")).isEqualTo(Duration.ofMinutes(10));
    site.await("n-1", WAITING, 2);
    assertThat(site.passBackoff("n-1")).isBetween(Duration.ofSeconds(90), Duration.ofSeconds(120));
  }

  @Test
  void aBodyIsInterruptedAtTheTimeoutAndHasFailedWhateverItReturns() throws Exception {
    Gate gate = site.gate();
    start(() -> catchThrowable(gate::call), "tasks.nightly.timeout=2m");
    submit("n-1");
    gate.awaitArrival();
    site.pass(119);
    site.await("n-1", RUNNING, 1);
    site.pass(1);
    assertThat(site.await("n-1", WAITING, 1).lastError()).isEqualTo("Timed out after 2m");
  }

  @Test
  void theHistoryKeepsTheFirstFailureAndTheLatestNinetyNine() {
    start(
        Script.of(new IOException("x".repeat(5_000))),
        "tasks.nightly.retry.max-attempts=120",
        "tasks.nightly.retry.initial-delay=0");
    submit("n-1");
    List<FailedAttempt> failures = site.await("n-1", DEAD, 120).failures();
    assertThat(failures).extracting(FailedAttempt::attempt).hasSize(100).startsWith(1, 22, 23);
    assertThat(failures.get(99).error()).hasSize(1_000);
  }

  @Test
  void aTaskWaitsForItsDomainsBreakerAndSpendsNoAttempt() {
    Script service = Script.of(new IOException(), new IOException(), true);
    start(
        () -> app.resilience().call("crm", service),
        "tasks.nightly.domain=crm",
        "domains.crm.retry.max-attempts=1",
        "domains.crm.breaker.consecutive-failures=2",
        "domains.crm.breaker.open-for=10m");
    assertThatException().isThrownBy(() -> app.resilience().call("crm", service));
    assertThatException().isThrownBy(() -> app.resilience().call("crm", service));
    for (int i = 0; i < 20; i++) {
      submit("n-" + i);
    }
    app.get(AgentTasks.class).submit("ship-order", "other", null);
    site.pass(599);
    site.await("other", DONE, 1);
    site.await("n-0", WAITING, 0);

    site.pass(2);
    for (int i = 0; i < 20; i++) {
      assertThat(site.await("n-" + i, DONE, 1).failures()).isEmpty();
    }
  }

  @Test
  void aCooldownThatBeginsDuringAnAttemptGivesTheAttemptBack() throws Exception {
    Gate gate = site.gate();
    start(
        () -> List.of(gate.call(), app.resilience().call("crm", () -> true)),
        "tasks.nightly.domain=crm",
        "domains.crm.timeout.total=10s");
    submit("n-1");
    gate.awaitArrival();
    assertThatException()
        .isThrownBy(() -> app.resilience().call("crm", Script.of(http(429, "Retry-After", "120"))));
    gate.open(true);

    assertThat(site.await("n-1", WAITING, 0).dueAt()).isAfter(site.time.now().plusSeconds(119));
    site.pass(120);
    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(site.find("n-1").attempts()).isOne();
  }

  @Test
  void aPauseOfItsDomainDuringAnAttemptGivesTheAttemptBack() throws Exception {
    Gate gate = site.gate();
    start(
        () -> List.of(gate.call(), app.resilience().call("crm", () -> true)),
        "tasks.nightly.domain=crm",
        "tasks.nightly.retry.max-attempts=1",
        "domains.crm.timeout.total=10s");
    submit("n-1");
    gate.awaitArrival();
    app.domainNamed("crm").pauseSwitch().set(true, "ada");
    gate.open(true);
    site.await("n-1", WAITING, 0);

    app.domainNamed("crm").pauseSwitch().set(false, "ada");
    site.pollUntil(() -> site.find("n-1").state() == DONE);
  }

  @Test
  void noMoreRunAtOnceThanThereAreWorkersAndTheWaitIsMeasured() throws Exception {
    Gate gate = start(site.gate(), "scheduler.workers=3");
    for (int i = 0; i < 50; i++) {
      submit("n-" + i);
    }
    for (int i = 0; i < 3; i++) {
      gate.awaitArrival();
    }
    site.pass(60);
    MeterRegistry meters = app.get(MeterRegistry.class);
    site.pollUntil(() -> meters.get("agent.task.overdue").gauge().value() >= 60);
    assertThat(gate.entered()).isEqualTo(3);

    gate.open(true);
    Site.soon().until(() -> runs("done") == 50);
    assertThat(gate.entered()).isEqualTo(50);
  }

  @Test
  void theMetersTellRunsAttemptsAndRecovery() {
    start(
        Script.of(new IOException(), new IOException(), true, http(400)),
        "tasks.nightly.retry.jitter=0");
    submit("recovers");
    for (int attempt = 1; attempt <= 2; attempt++) {
      site.await("recovers", WAITING, attempt);
      site.passBackoff("recovers");
    }
    site.await("recovers", DONE, 3);
    submit("dies");
    Site.soon().until(() -> runs("dead") == 1 && runs("done") == 1);

    MeterRegistry meters = app.get(MeterRegistry.class);
    Site.soon()
        .untilAsserted(
            () -> {
              assertThat(
                      meters.get("agent.waiting.items").tag("kind", "dead-letter").gauge().value())
                  .isOne();
              assertThat(
                      meters
                          .get("agent.task.recovery")
                          .tag("task", "nightly")
                          .timer()
                          .totalTime(TimeUnit.SECONDS))
                  .isBetween(180.0, 200.0);
            });
    assertThat(
            meters
                .get("agent.task.attempts")
                .tags("task", "nightly", "result", "failure")
                .timer()
                .count())
        .isEqualTo(3);
    assertThat(
            meters
                .get("agent.task.attempts.until.success")
                .tag("task", "nightly")
                .summary()
                .totalAmount())
        .isEqualTo(3);
  }

  private double runs(String outcome) {
    return app.get(MeterRegistry.class)
        .get("agent.task.runs")
        .tags("task", "nightly", "outcome", outcome)
        .counter()
        .count();
  }
}
