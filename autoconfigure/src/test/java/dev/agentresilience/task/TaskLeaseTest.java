package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.RUNNING;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskLeaseTest {
  @RegisterExtension final Site site = new Site();

  private static void submit(App app, String id) {
    app.get(AgentTasks.class).submit("nightly", id, null);
  }

  private Script rival(String... settings) {
    // Set before the start, at which it may already take a run.
    Jobs jobs = new Jobs();
    Script body = jobs.body(Script.of(true));
    site.app().bean(Jobs.class, jobs).settings(settings).start();
    return body;
  }

  @Test
  void aWorkerThatLosesTheStoreIsStoppedBeforeAnotherTakesOver() throws Exception {
    SwitchedStore connection = site.connection();
    App app = site.appOn(connection, Jobs.class).start();
    Gate gate = site.gate();
    CompletableFuture<Throwable> stopped = new CompletableFuture<>();
    app.get(Jobs.class).body(() -> stopped.complete(catchThrowable(gate::call)));
    submit(app, "n-1");
    gate.awaitArrival();
    Script rival = rival();

    connection.down(true);
    site.pass(27);
    Site.soon().until(stopped::isDone);
    assertThat(rival.runs()).isZero();

    site.pass(4);
    assertThat(site.await("n-1", DONE, 2).lastError()).contains("worker died");
    connection.down(false);
    site.pass(5);
    site.await("n-1", DONE, 2);
  }

  @Test
  void aShortOutageStopsNothingAndTheResultIsStoredAfterIt() throws Exception {
    SwitchedStore connection = site.connection();
    App app = site.appOn(connection, Jobs.class).start();
    Gate gate = app.get(Jobs.class).body(site.gate());
    submit(app, "n-1");
    gate.awaitArrival();
    connection.down(true);
    site.pass(20);
    connection.down(false);
    site.pass(60);

    connection.down(true);
    gate.open(true);
    site.pass(3);
    site.await("n-1", RUNNING, 1);
    connection.down(false);
    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(gate.entered()).isOne();
  }

  @ParameterizedTest(name = "write {0}: the claim, a renewal, or the result")
  @ValueSource(ints = {1, 2, 4})
  void aWriteWhoseReplyIsLostCostsNoAttempt(int lost) throws Exception {
    AtomicInteger writes = new AtomicInteger();
    RecordStore lossy =
        (RecordStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {RecordStore.class},
                (proxy, method, arguments) -> {
                  Object reply = method.invoke(site.store, arguments);
                  return method.getName().equals("compareAndSet")
                          && arguments[0].equals(Site.keyOf("n-1"))
                          && writes.incrementAndGet() == lost
                      ? CompletableFuture.failedFuture(
                          new StoreUnavailableException("lost", null, true))
                      : reply;
                });
    App app = site.appOn(lossy, Jobs.class).start();
    Gate gate = app.get(Jobs.class).body(site.gate());
    submit(app, "n-1");
    site.pollUntil(() -> gate.entered() == 1);
    site.pass(25);
    gate.open(true);

    site.pollUntil(() -> site.find("n-1").state() == DONE);
    assertThat(site.await("n-1", DONE, 1).failures()).isEmpty();
    assertThat(writes).hasValueGreaterThanOrEqualTo(lost);
    assertThat(gate.entered()).isOne();
  }

  @Test
  void aRunWhoseLastWorkerDiedIsADeadLetter() throws Exception {
    SwitchedStore connection = site.connection();
    App app = site.appOn(connection, Jobs.class).start();
    Gate gate = app.get(Jobs.class).body(site.gate());
    submit(app, "n-1");
    gate.awaitArrival();
    connection.down(true);
    Script rival = rival("tasks.nightly.retry.max-attempts=1");
    site.pass(31);

    site.await("n-1", DEAD, 1);
    assertThat(rival.runs()).isZero();
    connection.down(false);
    site.pass(1);
  }

  @Test
  void aBodyThatIgnoresItsTimeoutKeepsItsLease() throws Exception {
    App app = site.app(Jobs.class).settings("tasks.nightly.timeout=10s").start();
    Gate gate = app.get(Jobs.class).body(site.deafGate());
    submit(app, "n-1");
    gate.awaitArrival();
    rival();
    site.pass(600);
    site.await("n-1", RUNNING, 1);

    gate.open(true);
    assertThat(site.await("n-1", WAITING, 1).lastError()).startsWith("Timed out");
  }

  @ParameterizedTest(name = "the body ends within the grace: {0}")
  @ValueSource(booleans = {true, false})
  void atShutdownABodyKeepsItsLeaseAndItsToolsUntilTheGraceIsOver(boolean inTime) throws Exception {
    App app =
        site.app(Jobs.class, Payments.class)
            .domain("payments")
            .settings("shutdown.grace=5m")
            .start();
    Gate gate = site.gate();
    Payments payments = app.get(Payments.class);
    app.get(Jobs.class).body(() -> payments.blind("o-1", gate.call().toString()));
    AgentTasks tasks = app.get(AgentTasks.class);
    tasks.submit("nightly", "n-1", null);
    gate.awaitArrival();

    Thread closing = new Thread(app::close);
    closing.start();
    Site.soon().until(() -> Site.waitsForBodies(closing));
    tasks.submit("nightly", "n-2", null);
    site.pass(5);
    site.await("n-2", WAITING, 0);
    Script rival = rival();
    site.pass(290);
    site.await("n-2", DONE, 1);
    site.await("n-1", RUNNING, 1);

    if (inTime) {
      gate.open(true);
      site.await("n-1", DONE, 1);
    }
    site.pollUntil(() -> !closing.isAlive() && site.find("n-1").state() == DONE);
    assertThat(site.find("n-1").lastError()).isEqualTo(inTime ? null : "Stopped at shutdown");
    assertThat(rival.runs()).isEqualTo(inTime ? 1 : 2);
    assertThat(gate.entered()).isOne();
  }
}
