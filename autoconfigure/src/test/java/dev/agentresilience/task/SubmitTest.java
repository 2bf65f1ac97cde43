package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentToolException;
import dev.agentresilience.Approvals;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.TaskRun;
import dev.agentresilience.ToolCall;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.task.Jobs.Order;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class SubmitTest {
  private static final Order ORDER = new Order("a-1", 2, Set.of());

  @RegisterExtension final Site site = new Site();
  @RegisterExtension final Apps apps = new Apps();

  @Test
  void aKnownIdIsIgnoredAndOneWithOtherContentIsAConflict() {
    App app = site.app(Jobs.class).start();
    AgentTasks tasks = app.get(AgentTasks.class);
    Order order = new Order("a-1", 2, new LinkedHashSet<>(List.of("x", "y")));
    tasks.submit("ship-order", "o-1", order);
    site.await("o-1", DONE, 1);

    tasks.submit("shipOrder", "o-1", new Order("a-1", 2, new LinkedHashSet<>(List.of("y", "x"))));
    tasks.submit("ship-order", "o-1", Map.of("count", 2, "tags", List.of("x", "y"), "sku", "a-1"));
    assertThatThrownBy(() -> tasks.submit("ship-order", "o-1", ORDER))
        .isInstanceOf(IdempotencyConflictException.class);
    assertThatThrownBy(() -> tasks.submit("nightly", "o-1", order))
        .isInstanceOf(IdempotencyConflictException.class);
    assertThat(site.find("o-1").state()).isEqualTo(DONE);
    assertThat(app.get(Jobs.class).shipped).containsExactly(order);
  }

  @Test
  void aRunThatIsDoneIsForgottenAfterItsRetention() {
    App app = site.app(Jobs.class).settings("tasks.nightly.retention=1m").start();
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    site.await("n-1", DONE, 1);
    site.pass(59);
    assertThat(site.tasks().find("n-1")).isPresent();
    site.pass(1);
    assertThat(site.tasks().find("n-1")).isEmpty();
  }

  @Test
  void anOutageIsOneOfTheLibrarysExceptionsAndAToolRetriesIt() throws Exception {
    SwitchedStore store = site.connection();
    App app =
        site.appOn(store, Jobs.class)
            .domain("queue", "retry.initial-delay=0")
            .settings("scheduler.enabled=false")
            .start();
    AgentTasks tasks = app.get(AgentTasks.class);
    store.down(true);
    assertThatExceptionOfType(AgentToolException.class)
        .isThrownBy(() -> tasks.submit("nightly", "n-1", null));
    assertThatExceptionOfType(AgentToolException.class)
        .isThrownBy(app.get(Approvals.class)::pending);

    Callable<Boolean> tool =
        () -> {
          store.down(ToolCall.current().attempt() == 1);
          tasks.submit("nightly", "n-1", null);
          return true;
        };
    FutureTask<Boolean> call = new FutureTask<>(() -> app.resilience().call("queue", tool));
    new Thread(call).start();
    // Runs the retry's timer, and brings no timeout nearer.
    Site.soon()
        .until(
            () -> {
              site.time.advance(Duration.ZERO);
              return call.isDone();
            });

    assertThat(call.get()).isTrue();
    assertThat(tasks.find("n-1")).isPresent();
  }

  @Test
  void whatCouldNeverRunIsRefusedAtOnce() {
    AgentTasks tasks = apps.of(Jobs.class).start().get(AgentTasks.class);
    assertThatThrownBy(() -> tasks.submit("nighty", "1", null))
        .hasMessageContaining("[nightly, ship-order]");
    for (String id : List.of("", " ", "a\nb", "x".repeat(1_025))) {
      assertThatThrownBy(() -> tasks.submit("nightly", id, null)).hasMessageContaining("1,024");
    }
    assertThatThrownBy(() -> tasks.submit("nightly", "1", "x".repeat(256 * 1024)))
        .hasMessageContaining("256 KiB");
    assertThatThrownBy(() -> tasks.submit("nightly", "1", Stream.of("secret")))
        .hasMessageContaining("plain data")
        .hasMessageNotContaining("secret");
    assertThat(tasks.find("1")).isEmpty();
  }

  @Test
  void aPayloadThatNoLongerFitsIsDeadAndOthersRun() {
    site.tasks().submit("ship-order", "old", Map.of("sku", "a-1", "count", "secret"));
    site.tasks().submit("ship-order", "cut", Map.of("sku", "a-1", "count", 1.5));
    site.tasks().submit("ship-order", "more", Map.of("sku", "a-2", "count", 1, "colour", "red"));
    site.tasks().submit("ship-order", "less", Map.of("sku", "a-3"));
    App app = site.app(Jobs.class).start();

    TaskRun dead = site.await("old", DEAD, 1);
    assertThat(dead.lastError())
        .contains("does not fit", "Order", "at count")
        .doesNotContain("secret");
    assertThat(dead.payload()).contains("\"count\":\"secret\"");
    site.await("cut", DEAD, 1);
    site.await("more", DONE, 1);
    site.await("less", DONE, 1);
    assertThat(app.get(Jobs.class).shipped)
        .containsExactlyInAnyOrder(new Order("a-2", 1, null), new Order("a-3", 0, null));
  }

  @Test
  void aProcessThatLacksTheTaskLeavesItWaitingAndRunsItsOwn() {
    App old = site.app(Jobs.class).start();
    for (int i = 0; i < 300; i++) {
      old.get(AgentTasks.class).submit("new-task", "new-" + i, null);
    }
    site.pass(1);
    site.tasks().submit("nightly", "n-1", null);
    site.pass(1);
    site.await("n-1", DONE, 1);
    site.await("new-0", WAITING, 0);

    site.app(NewTask.class).start();
    site.await("new-0", DONE, 1);
    site.await("new-299", DONE, 1);
  }

  static class NewTask {
    @AgentTask
    void newTask() {}
  }

  @Test
  void withTheSchedulerOffARunIsStoredAndNotStarted() {
    App app =
        site.app(Jobs.class)
            .settings("scheduler.enabled=false", "tasks.nightly.cron=* * * * * *")
            .start();
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    site.time.advance(Duration.ofMinutes(1));
    assertThat(site.time.pendingTimers()).isZero();
    site.await("n-1", WAITING, 0);
  }

  @Test
  void insideATransactionARunIsStoredOnlyByTheCommit() {
    AgentTasks tasks = site.tasks();
    JdbcTransactionManager manager =
        new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    TransactionTemplate transaction = new TransactionTemplate(manager);
    TransactionTemplate nested = new TransactionTemplate(manager);
    nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

    transaction.executeWithoutResult(
        status -> {
          tasks.submit("nightly", "rolled-back", null);
          status.setRollbackOnly();
        });
    transaction.executeWithoutResult(
        status -> {
          tasks.submit("nightly", "committed", null);
          nested.executeWithoutResult(
              inner -> {
                tasks.submit("nightly", "to-savepoint", null);
                inner.setRollbackOnly();
              });
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                  tasks.submit("nightly", "from-callback", null);
                }
              });
          assertThat(tasks.find("committed")).isEmpty();
        });

    assertThat(Stream.of("rolled-back", "committed", "to-savepoint", "from-callback"))
        .filteredOn(id -> tasks.find(id).isPresent())
        .containsExactly("committed", "from-callback");
  }

  @Test
  void aRunStartsNoEarlierThanItIsToldTo() {
    AgentTasks tasks = site.app(Jobs.class).start().get(AgentTasks.class);
    Instant later = site.time.now().plusSeconds(60);

    tasks.submit("nightly", "later", null, later);
    tasks.submit("nightly", "later", null);
    tasks.submit("nightly", "past", null, Instant.MIN);
    tasks.submit("nightly", "never", null, Instant.MAX);

    site.await("past", DONE, 1);
    site.pass(59);
    assertThat(site.await("later", WAITING, 0).dueAt()).isEqualTo(later);
    site.pass(2);
    site.await("later", DONE, 1);
    site.await("never", WAITING, 0);
  }

  private static TransactionTemplate elsewhere() {
    return new TransactionTemplate(
        new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
  }

  private static void justBeforeTheCommit(Runnable action) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            action.run();
          }
        });
  }

  @Test
  void anOutageBeforeTheCommitRollsItBackAndOneAfterItLeavesADeadLetter() {
    SwitchedStore store = site.connection();
    AgentTasks tasks = site.appOn(store).start().get(AgentTasks.class);
    site.app(Jobs.class).start();
    List<Integer> outcomes = new ArrayList<>();

    for (String id : List.of("before", "after")) {
      store.down(id.equals("before"));
      assertThatExceptionOfType(AgentToolException.class)
          .isThrownBy(
              () ->
                  elsewhere()
                      .executeWithoutResult(
                          status -> {
                            tasks.submit("nightly", id, null);
                            justBeforeTheCommit(() -> store.down(true));
                            TransactionSynchronizationManager.registerSynchronization(
                                new TransactionSynchronization() {
                                  @Override
                                  public void afterCompletion(int status) {
                                    outcomes.add(status);
                                  }
                                });
                          }));
    }
    site.pollUntil(() -> site.tasks().find("after").isPresent());

    assertThat(outcomes)
        .containsExactly(
            TransactionSynchronization.STATUS_ROLLED_BACK,
            TransactionSynchronization.STATUS_COMMITTED);
    assertThat(site.await("after", DEAD, 0).lastError()).contains("around the commit");
    assertThat(site.tasks().find("before")).isEmpty();
  }

  @Test
  void aRollbackALongTransactionAndASlowCommitLeaveNoDeadLetter() {
    AgentTasks tasks =
        site.app(Jobs.class).settings("scheduler.lease=2s").start().get(AgentTasks.class);

    elsewhere()
        .executeWithoutResult(
            status -> {
              tasks.submit("nightly", "rolled-back", null);
              status.setRollbackOnly();
            });
    elsewhere()
        .executeWithoutResult(
            status -> {
              tasks.submit("nightly", "slow", null);
              site.pass(20);
              assertThat(tasks.find("slow")).isEmpty();
              justBeforeTheCommit(() -> site.pollUntil(() -> tasks.find("slow").isPresent()));
            });
    site.await("slow", DONE, 1);
    site.pass(20);

    assertThat(tasks.find("rolled-back")).isEmpty();
    assertThat(tasks.deadLetters()).isEmpty();
  }

  @Test
  void aRunKeepsTheTenantThatSubmittedIt() {
    ThreadLocal<String> tenant = new ThreadLocal<>();
    App app =
        site.app(Jobs.class, Payments.class)
            .domain("payments")
            .bean(AgentScope.class, tenant::get)
            .start();
    Payments payments = app.get(Payments.class);
    payments.body(Script.outage());
    app.get(Jobs.class).body(() -> payments.blind("o-1", ""));
    AgentTasks tasks = app.get(AgentTasks.class);
    tenant.set("acme");
    tasks.submit("nightly", "n-1", null);

    assertThat(site.await("n-1", DEAD, 1).lastError())
        .contains(OutcomeUnknownException.class.getName());
    assertThat(app.outcomes().unknown()).extracting(UnknownOutcome::scope).containsExactly("acme");
    assertThat(tasks.deadLetters("acme", null, 10)).hasSize(1);
    assertThat(tasks.deadLetters("other", null, 10)).isEmpty();
  }

  @Test
  void aWorkerInheritsNothingFromTheThreadThatStartedIt() {
    InheritableThreadLocal<String> user = new InheritableThreadLocal<>();
    AtomicReference<String> seen = new AtomicReference<>("no run");
    user.set("ada");
    try {
      App app = site.app(Jobs.class).start();
      app.get(Jobs.class).body(() -> seen.getAndSet(user.get()));
      app.get(AgentTasks.class).submit("nightly", "n-1", null);
      site.await("n-1", DONE, 1);
    } finally {
      user.remove();
    }
    assertThat(seen).hasNullValue();
  }
}
