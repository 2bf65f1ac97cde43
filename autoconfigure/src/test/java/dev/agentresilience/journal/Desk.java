package dev.agentresilience.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.RunHistory;
import dev.agentresilience.Runs;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** One application for many cases: a task whose body a test gives, a shop and a model. */
final class Desk implements AutoCloseable {

  interface Body {
    void run() throws Exception;
  }

  static class Tickets {
    static final Map<String, Body> BODIES = new ConcurrentHashMap<>();

    @AgentTask
    public void ticket() throws Exception {
      BODIES.get(AgentRun.current().id()).run();
    }

    @AgentTask
    public void forgetful() throws Exception {
      ticket();
    }
  }

  private static final AtomicInteger IDS = new AtomicInteger();

  final App app;
  final Shop shop;
  final AgentTasks tasks;
  FakeChat chat;
  String id;

  Desk(UnaryOperator<App> setUp) {
    App plain =
        App.of(Shop.class, Tickets.class)
            .domain("shop", "retry.max-attempts=1")
            .settings(
                "shutdown.grace=0",
                "store.key-prefix=desk",
                "store.timeout=30s",
                "tasks.ticket.retry.initial-delay=0",
                "tasks.ticket.retry.max-attempts=3",
                "tasks.forgetful.retry.initial-delay=0",
                "tasks.forgetful.resume=false");
    app = setUp.apply(plain).startConnected();
    shop = app.get(Shop.class);
    tasks = app.get(AgentTasks.class);
    nextCase();
  }

  void nextCase() {
    id = "run-" + IDS.incrementAndGet();
    chat = new FakeChat(app);
    shop.reset();
  }

  /** One attempt of the durable run of this case. */
  <T> T attempt(Callable<T> work) throws Exception {
    try (AgentRun ignored = app.resilience().openDurableRun(id)) {
      return work.call();
    }
  }

  TaskRun task(Body body, TaskState end) {
    return task("ticket", body, end);
  }

  TaskRun task(String name, Body body, TaskState end) {
    Tickets.BODIES.put(id, body);
    tasks.submit(name, id, null);
    return until(end);
  }

  /** Grants each approval on the way. */
  TaskRun until(TaskState end) {
    TaskRun run =
        soon()
            .until(
                () -> {
                  TaskRun now = tasks.find(id).orElseThrow();
                  if (now.state() == TaskState.NEEDS_APPROVAL) {
                    approveAll();
                  }
                  return now;
                },
                now -> now.state() == TaskState.DONE || now.state() == TaskState.DEAD);
    assertThat(run.state()).as("%s", run.lastError()).isEqualTo(end);
    return run;
  }

  int decisions;

  void approveAll() {
    Approvals approvals = app.get(Approvals.class);
    for (Approval pending : approvals.pending()) {
      approvals.approve(pending.id(), "ann");
      decisions++;
    }
  }

  RunHistory history() {
    return app.get(Runs.class).find(id).orElseThrow();
  }

  /** The JSON of every step in the store. */
  List<String> storedSteps() {
    return new StepRecords(app.get(Stores.class).records())
        .list("steps")
        .scan(500)
        .map(step -> step.content().json())
        .toList();
  }

  static ConditionFactory soon() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(40));
  }

  @Override
  public void close() {
    app.close();
  }
}
