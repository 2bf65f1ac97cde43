package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.task.attempt.TaskCancellation;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.SwitchedStore;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** When an attempt of a task may make calls, and when no more. */
class StoppedAttemptTest {
  @RegisterExtension final Site site = new Site();
  private final AtomicInteger arrived = new AtomicInteger();

  @ParameterizedTest
  @EnumSource(names = {"TIMEOUT", "SHUTDOWN", "LEASE_LOST"})
  void afterACallThatTimedOutInAReadItMakesNoFurtherCall(TaskCancellation.Reason why)
      throws Exception {
    SwitchedStore connection = site.connection();
    App app =
        site.appOn(connection, Jobs.class)
            .domain("crm", "timeout.attempt=1s", "retry.max-attempts=1")
            .settings(
                "shutdown.grace=0",
                "scheduler.lease=12s",
                "tasks.nightly.retry.max-attempts=1",
                "tasks.nightly.timeout=" + (why == TaskCancellation.Reason.TIMEOUT ? "10s" : "30m"))
            .start();
    AgentResilience guard = app.resilience();
    Gate read = site.deafGate();
    AtomicBoolean interrupted = new AtomicBoolean();
    CompletableFuture<Throwable> next = new CompletableFuture<>();
    app.get(Jobs.class)
        .body(
            () -> {
              var unused = catchThrowable(() -> guard.call("crm", read));
              // As code does that swallows an InterruptedException.
              interrupted.set(Thread.interrupted());
              return next.complete(
                  catchThrowable(() -> guard.call("crm", arrived::incrementAndGet)));
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    read.awaitArrival();
    site.pass(2);

    Thread closing = new Thread(app::close);
    if (why == TaskCancellation.Reason.SHUTDOWN) {
      closing.start();
      // With no grace, the scheduler's only wait comes after it has stopped them.
      Site.soon().until(() -> Site.waitsForBodies(closing));
    } else {
      connection.down(why == TaskCancellation.Reason.LEASE_LOST);
      site.pass(12);
      connection.down(false);
    }
    read.open(new SocketTimeoutException("Read timed out"));

    assertThat(next.get(60, TimeUnit.SECONDS))
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            rejection -> assertThat(rejection.reason()).isEqualTo(RejectionReason.INTERRUPTED));
    assertThat(interrupted).isTrue();
    assertThat(arrived).hasValue(0);
    closing.join();
  }

  @ParameterizedTest
  @CsvSource({"'', DONE", "run.deadline=10m, DEAD", "run.deadline=1h, DEAD"})
  void aLongTimeoutHoldsUnlessADeadlineIsSet(String deadline, String end) throws Exception {
    App app =
        site.app(Jobs.class)
            .domain("crm", "timeout.total=10s")
            .settings(
                "scheduler.lease=1h",
                "scheduler.poll-interval=1m",
                "tasks.nightly.timeout=3h",
                "tasks.nightly.retry.max-attempts=1")
            .settings(deadline.isEmpty() ? new String[0] : new String[] {deadline})
            .start();
    Gate gate = site.gate();
    app.get(Jobs.class)
        .body(
            () -> {
              try (AgentRun ignored = app.resilience().openRun("inner")) {
                gate.call();
                return app.resilience().call("crm", arrived::incrementAndGet);
              }
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    gate.awaitArrival();

    site.pass(61 * 60);
    gate.open(true);

    site.await("n-1", end.equals("DONE") ? DONE : DEAD, 1);
    assertThat(arrived).hasValue(end.equals("DONE") ? 1 : 0);
  }

  @Test
  void aRunThatMeetsAPausedDomainWaitsWithoutStartingAgain() {
    App app =
        site.app(Jobs.class)
            .domain("Far-Side", "timeout.total=10s")
            .settings("tasks.nightly.retry.max-attempts=2")
            .start();
    AtomicInteger starts = new AtomicInteger();
    app.get(Jobs.class)
        .body(
            () -> {
              starts.incrementAndGet();
              return app.resilience().call("Far-Side", arrived::incrementAndGet);
            });
    app.domainNamed("Far-Side").pauseSwitch().set(true, "ada");
    app.get(AgentTasks.class).submit("nightly", "n-1", null);

    site.pass(20 * 60);
    assertThat(site.find("n-1").attempts()).isZero();
    assertThat(starts).hasValue(1);
    app.domainNamed("Far-Side").pauseSwitch().set(false, "ada");
    site.pass(35);

    assertThat(site.await("n-1", DONE, 1).failures()).isEmpty();
    assertThat(arrived).hasValue(1);
  }
}
