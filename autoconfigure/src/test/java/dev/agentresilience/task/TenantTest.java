package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.NEEDS_APPROVAL;
import static dev.agentresilience.store.StoreFailures.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.framework.ProxyFactory;

class TenantTest {
  @RegisterExtension final Site site = new Site();
  private final ThreadLocal<String> tenant = new ThreadLocal<>();
  private final List<String> paid = new CopyOnWriteArrayList<>();
  private App app;
  private AgentTasks tasks;

  static class Bank {
    private final List<String> paid;

    Bank(List<String> paid) {
      this.paid = paid;
    }

    @AgentTool(effect = Effect.ONCE, key = "#what", approveWhen = "#what == 'large'")
    public String pay(String what) throws IOException {
      paid.add(what);
      if (what.equals("lost")) {
        throw new IOException("no reply");
      }
      return what;
    }
  }

  static class Orders {
    private final Bank bank;

    Orders(Bank bank) {
      this.bank = bank;
    }

    @AgentTask
    public void order(String what) throws IOException {
      if (what != null) {
        bank.pay(what);
      }
      if ("doomed".equals(what)) {
        throw new IOException("after paying");
      }
    }
  }

  private App prepare(RecordStore store, AgentScope scope) {
    return site.appOn(store, Orders.class)
        .bean(Bank.class, new Bank(paid))
        .bean(AgentScope.class, scope)
        .settings("tasks.order.retry.max-attempts=1");
  }

  private void start(String... settings) {
    app = prepare(site.store, tenant::get).settings(settings).start();
    tasks = app.get(AgentTasks.class);
  }

  private void run(String scope, String id, String what, TaskState until) {
    tenant.set(scope);
    tasks.submit("order", id, what);
    await(id, until);
  }

  private void await(String id, TaskState state) {
    Site.soon().until(() -> tasks.find(id).orElseThrow().state() == state);
    site.pass(0);
  }

  @Test
  void anotherTenantsRunLooksAsIfItDidNotExist() {
    start();
    run("a", "o-1", "doomed", DEAD);

    tenant.set("b");
    assertThat(tasks.find("o-1")).isEmpty();
    assertThat(tasks.deadLetters()).isEmpty();
    assertThat(tasks.deadLetters("a", null, 10)).isEmpty();
    assertThat(tasks.replayAll("order")).isZero();
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.replay("o-1"));
    assertThatIllegalArgumentException().isThrownBy(() -> tasks.discard("o-1"));

    tenant.remove();
    assertThat(tasks.find("o-1").orElseThrow().failures()).hasSize(1);
    assertThat(tasks.deadLetters()).extracting(TaskRun::scope).containsExactly("a");
  }

  @Test
  void anotherTenantsRequestLooksAsIfItDidNotExist() {
    start();
    Approvals approvals = app.get(Approvals.class);
    run("a", "o-1", "large", NEEDS_APPROVAL);
    String id = approvals.pending().get(0).id();

    tenant.set("b");
    assertThat(approvals.pending()).isEmpty();
    assertThat(approvals.pending("a", null, 10)).isEmpty();
    assertThat(approvals.find(id)).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> approvals.approve(id, "eve"));
    assertThatIllegalArgumentException().isThrownBy(() -> approvals.deny(id, "eve"));

    tenant.remove();
    assertThat(approvals.pending()).extracting(Approval::id).containsExactly(id);
  }

  @Test
  void anotherTenantsOutcomeLooksAsIfItDidNotExist() {
    start();
    Outcomes outcomes = app.outcomes();
    run("a", "o-1", "lost", DEAD);
    String id = outcomes.unknown().get(0).id();

    tenant.set("b");
    assertThat(outcomes.unknown()).isEmpty();
    assertThat(outcomes.unknown("a", null, 10)).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> outcomes.markNotApplied(id, "eve"));
    assertThatIllegalArgumentException().isThrownBy(() -> outcomes.markApplied(id, "x", "eve"));

    tenant.remove();
    assertThat(outcomes.unknown()).extracting(UnknownOutcome::id).containsExactly(id);
  }

  @Test
  void twoTenantsUseOneIdAndEachIsKnownAlsoOnceTheOtherIsGone() {
    start();
    run("a", "o-1", "doomed", DEAD);
    run("b", "o-1", "small", DONE);
    assertThatThrownBy(() -> tasks.submit("order", "o-1", "other"))
        .isInstanceOf(IdempotencyConflictException.class);
    tenant.set("a");
    assertThat(tasks.find("b\no-1")).isEmpty();
    tasks.discard("o-1");

    tenant.set("b");
    tasks.submit("order", "o-1", "small");
    tenant.remove();
    assertThat(tasks.find("o-1").orElseThrow())
        .extracting(TaskRun::scope, TaskRun::state)
        .containsExactly("b", DONE);
    assertThat(paid).containsExactly("doomed", "small");
  }

  @Test
  void withNoTenantAnIdMeansTheRunOfNoneOrElseTheOnlyOne() {
    start();
    run("a", "o-1", "doomed", DEAD);
    run("b", "o-1", "doomed", DEAD);

    tenant.remove();
    assertThatIllegalStateException().isThrownBy(() -> tasks.find("o-1"));
    assertThatIllegalStateException().isThrownBy(() -> tasks.replay("o-1"));
    assertThatIllegalStateException().isThrownBy(() -> tasks.discard("o-1"));
    run(null, "o-1", null, DONE);
    assertThat(tasks.find("o-1").orElseThrow().scope()).isNull();
    assertThat(tasks.deadLetters()).hasSize(2);
  }

  @Test
  void aDecisionWakesTheRunOfItsOwnTenant() {
    start();
    Approvals approvals = app.get(Approvals.class);
    run("a", "o-1", "large", NEEDS_APPROVAL);
    run("b", "o-1", "large", NEEDS_APPROVAL);

    approvals.approve(approvals.pending().get(0).id(), "bob");

    await("o-1", DONE);
    tenant.set("a");
    assertThat(tasks.find("o-1").orElseThrow().state()).isEqualTo(NEEDS_APPROVAL);
    assertThat(paid).containsExactly("large");
  }

  @Test
  void aDeadLettersEffectIsKeptThoughAnotherTenantsRunOfItsIdIsDone() {
    start();
    run("a", "o-1", "small", DONE);
    run("b", "o-1", "doomed", DEAD);
    app.close();

    site.passDowntime(Duration.ofDays(20));
    start();
    site.pass(0);
    tasks.replay("o-1");

    Site.soon().until(() -> tasks.find("o-1").orElseThrow().failures().size() == 2);
    assertThat(paid).containsExactly("small", "doomed");
  }

  @Test
  void pagesPassEveryRunOfOneIdThatDiedAtOneMomentThoughEachIsDiscarded() {
    start();
    List<String> tenants = List.of("a", "b", "c", "d", "e");
    tenants.forEach(scope -> run(scope, "o-1", "doomed", DEAD));

    List<String> seen = new ArrayList<>();
    tenant.remove();
    for (List<TaskRun> page = tasks.deadLetters(null, null, 1);
        !page.isEmpty();
        page = tasks.deadLetters(null, page.get(0), 1)) {
      seen.add(page.get(0).scope());
      tenant.set(page.get(0).scope());
      tasks.discard("o-1");
      tenant.remove();
    }

    assertThat(seen).containsExactlyInAnyOrderElementsOf(tenants);
  }

  @Test
  void aRunThatTheFirstReleaseStoredIsKnownToItsTenantAlone() throws Exception {
    Listing dead = new Listing("dead", TaskDefinition.keyOf("ship-order"), Duration.ZERO);
    Write released = new Write("r1", TaskFormatTest.fixture("task-v1-dead"), dead, null);
    site.store.putIfAbsent(Site.keyOf("n-1"), released).join();
    app = site.app(Jobs.class).bean(AgentScope.class, tenant::get).start();
    tasks = app.get(AgentTasks.class);

    tenant.set("other");
    tasks.submit("ship-order", "n-1", null);
    await("n-1", DONE);
    tenant.set("acme");
    tasks.submit("ship-order", "n-1", new Jobs.Order("a-1", 2, Set.of()));
    assertThat(tasks.find("n-1").orElseThrow().state()).isEqualTo(DEAD);
    tasks.replay("n-1");

    await("n-1", DONE);
    assertThat(app.get(Jobs.class).shipped).hasSize(2);
  }

  @Test
  void aTenantCannotTakeTheIdOfATick() {
    start("tasks.order.cron=1 12 * * *", "tasks.order.zone=UTC");
    String tick = "order@2026-11-05T12:01:00Z";
    run("a", tick, "small", DONE);

    site.pass(61);

    tenant.remove();
    Site.soon().until(() -> tasks.find(tick).orElseThrow().scope() == null);
  }

  @Test
  void aTickThatNamesNoTenantCannotRepeatATenantsEffect() {
    app =
        prepare(site.store, tenant::get)
            .bean(Jobs.class, new Jobs())
            .settings("tasks.nightly.cron=1 12 * * *", "tasks.nightly.zone=UTC")
            .start();
    tasks = app.get(AgentTasks.class);
    app.get(Jobs.class).body(() -> app.get(Bank.class).pay("small"));
    run("a", "o-1", "small", DONE);
    tenant.remove();

    site.pass(61);

    assertThat(site.await("nightly@2026-11-05T12:01:00Z", DEAD, 1).lastError())
        .contains("names no tenant");
    assertThat(paid).containsExactly("small");
  }

  @Test
  void twoSubmitsMakeOneRunThoughTheIdIsFreedBetweenThem() {
    AtomicBoolean armed = new AtomicBoolean();
    ProxyFactory racing = new ProxyFactory(site.store);
    racing.setInterfaces(RecordStore.class);
    racing.addAdvice(
        (MethodInterceptor)
            call -> {
              if (call.getArguments()[0] instanceof RecordKey key
                  && key.kind().equals("task-id")
                  && armed.getAndSet(false)) {
                RecordKey first = Site.keyOf("o-1");
                String revision = site.store.get(first).join().current().revision();
                site.store.compareAndDelete(first, revision).join();
                tasks.submit("order", "o-1", "small");
              }
              return call.proceed();
            });
    app = prepare((RecordStore) racing.getProxy(), tenant::get).settings("scheduler.enabled=false");
    tasks = app.start().get(AgentTasks.class);
    tenant.set("a");
    tasks.submit("order", "o-1", "small");

    tenant.set("b");
    armed.set(true);
    tasks.submit("order", "o-1", "small");

    assertThat(armed).isFalse();
    assertThat(listed("task", "queue")).hasSize(1);
  }

  @Test
  void theIndexOfSharedIdsOutlivesNoRunForLong() {
    start();
    run("a", "o-1", "small", DONE);
    run("b", "o-1", "small", DONE);
    run("c", "o-1", "doomed", DEAD);
    assertThat(listed("task-id", "shared")).hasSize(2);
    app.close();

    site.passDowntime(Duration.ofDays(8));
    start();
    site.pass(0);

    assertThat(listed("task-id", "shared")).hasSize(1);
    tenant.remove();
    assertThat(tasks.find("o-1").orElseThrow().scope()).isEqualTo("c");
  }

  @Test
  void alertsCoverEveryTenantThoughTheBeanNamesOneOnEveryThread() {
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    app = prepare(site.store, () -> tenant.get() == null ? "default" : tenant.get());
    tasks = app.bean(AlertChannel.class, alerts::add).start().get(AgentTasks.class);
    run("a", "o-1", "large", NEEDS_APPROVAL);
    run("a", "o-2", "lost", DEAD);

    List<AlertCause> causes =
        List.of(AlertCause.APPROVAL_WAITING, AlertCause.UNKNOWN_OUTCOME, AlertCause.DEAD_LETTER);
    site.pollUntil(() -> alerts.stream().map(Alert::cause).toList().containsAll(causes));

    assertThat(alerts)
        .filteredOn(alert -> alert.cause() == AlertCause.DEAD_LETTER)
        .allMatch(alert -> alert.detail().contains("o-2 (tenant a)"));
  }

  private List<StoredRecord> listed(String kind, String list) {
    return site.store.list(new Query(kind, list, null, false, null, 100)).join();
  }
}
