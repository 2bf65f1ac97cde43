package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AlertCause;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.test.AgentTester;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@Shop.ShopTest
class InjectedCrashTest {
  @Autowired AgentTester agent;
  @Autowired Shop.Tools tools;
  @Autowired Shop.World world;
  @Autowired AgentTasks tasks;
  @Autowired Outcomes outcomes;

  @BeforeEach
  void clearTheWorld() {
    world.events.clear();
  }

  /** It throws no assertion, which the dead process would swallow. */
  private void tryAnyway(ThrowingCallable work) {
    if (catchThrowable(work) == null) {
      world.note("not refused");
    }
  }

  @Test
  void catchAndFinallyRecordNothingAndRunNoBody() {
    world.job =
        () -> {
          try {
            return tools.pay("o");
          } catch (Throwable crash) {
            tryAnyway(() -> tools.mail("sorry"));
            tryAnyway(() -> tasks.submit("report", "late", null));
            tryAnyway(() -> AgentRun.current().step("s", String.class, () -> world.note("s")));
            return world.note("swallowed");
          }
        };
    agent.faults().on("pay").crashAfter();

    TaskRun run = agent.run("job", null);

    assertThat(world.events).containsExactly("pay o", "swallowed", "find o");
    assertThat(tasks.find("late")).isEmpty();
    assertThat(run.state()).isEqualTo(TaskState.DONE);
    assertThat(run.lastError()).isEqualTo("Its worker died or lost the store");
  }

  @Test
  void theNextAttemptWaitsForTheLeaseAndForTheEffectToSettle() {
    List<Instant> starts = new CopyOnWriteArrayList<>();
    world.job =
        () -> {
          starts.add(agent.now());
          return tools.pay("o");
        };
    agent.faults().on("pay").crashBefore();

    agent.run("job", null);

    assertThat(Duration.between(starts.get(0), starts.get(1)).toSeconds()).isEqualTo(30);
    // The dead attempt's timeout, and then the time to settle.
    assertThat(Duration.between(starts.get(0), agent.now()).toSeconds()).isBetween(60L, 65L);
  }

  @Test
  void workThatADeadProcessHandedToAnotherThreadStaysDead() {
    List<Callable<String>> handedOn = new CopyOnWriteArrayList<>();
    world.job =
        () -> {
          handedOn.add(AgentRun.current().wrap(() -> tools.mail("m" + handedOn.size())));
          return tools.pay("o");
        };
    agent.faults().on("pay").crashAfterRecord();
    agent.run("job", null);

    assertThatThrownBy(handedOn.get(0)::call).hasMessageContaining("crashed");

    assertThat(world.events).containsExactly("pay o");
  }

  @Test
  void aCrashAlsoEndsTheCallsBesideIt() throws Exception {
    CompletableFuture<String> reply = new CompletableFuture<>();
    world.job = () -> tools.await("o", reply).join();
    tasks.submit("job", "j", null);
    agent.faults().on("look").crashBefore();
    world.awaitEvent("await o");

    assertThatThrownBy(tools::look).isInstanceOf(Error.class);
    assertThat(tasks.find("j").orElseThrow().state()).isEqualTo(TaskState.RUNNING);
    reply.complete("too late");

    assertThat(agent.await("j").state()).isEqualTo(TaskState.DEAD);
    assertThat(outcomes.unknown()).hasSize(1);
  }

  @Test
  void anEffectWithNoReconcileNeedsAPerson() {
    world.job = () -> tools.mail("o");
    agent.faults().on("mail").crashAfter();

    TaskRun run = agent.run("job", null);

    assertThat(run.state()).isEqualTo(TaskState.DEAD);
    assertThat(agent.alerts())
        .extracting(alert -> alert.cause())
        .contains(AlertCause.UNKNOWN_OUTCOME, AlertCause.DEAD_LETTER);

    outcomes.markApplied(outcomes.unknown().get(0).id(), "mailed", "ann");
    tasks.replay(run.id());

    assertThat(agent.await(run.id()).state()).isEqualTo(TaskState.DONE);
    assertThat(world.events).containsExactly("mail o");
  }

  @Test
  void aTaskThatAlwaysCrashesBecomesADeadLetter() {
    world.job = tools::look;
    agent.faults().on("look").crashAfter().times(100);

    assertThat(agent.run("job", null).state()).isEqualTo(TaskState.DEAD);
    assertThat(world.count("look")).isEqualTo(5);
  }

  @Test
  void whatWasOnlyInMemoryIsLost() {
    tools.ration();
    agent.faults().on("look").crashBefore();
    assertThatThrownBy(tools::look).hasMessageContaining("crashed");
    Instant restarted = agent.now();

    tools.ration();

    assertThat(Duration.between(restarted, agent.now()).toSeconds()).isZero();
  }

  @Test
  void aDurableBlockStartsAgain() throws Exception {
    agent.faults().on("pay").crashAfter();
    agent.faults().on("mail").crashAfterRecord();
    agent.faults().on("look").crashAfterRecord();

    String result =
        agent.runDurably(
            "quote",
            () -> {
              world.note("top");
              return tools.pay("o") + ", " + tools.mail("o") + ", " + tools.look();
            });

    assertThat(result).isEqualTo("pay o, mail o, attempt 1");
    assertThat(world.events)
        .containsExactly("top", "pay o", "top", "find o", "mail o", "top", "look", "top", "look");
  }

  @Test
  void aDurableBlocksOwnFailureComesOut() {
    agent.faults().on("look").fail(new IllegalStateException("broken"));

    assertThatIllegalStateException().isThrownBy(() -> agent.runDurably("quote", tools::look));
  }

  @Test
  void aStepIsRepeatedOnlyIfItWasNotRecorded() {
    world.job =
        () -> {
          AgentRun.current().step("a", String.class, () -> world.note("a"));
          return AgentRun.current().step("b", String.class, () -> world.note("b"));
        };
    agent.faults().onStep("a").crashAfter();
    agent.faults().onStep("a").crashAfterRecord();
    agent.faults().onStep("b").crashBefore();

    assertThat(agent.run("job", null).attempts()).isEqualTo(4);
    assertThat(world.events).containsExactly("a", "a", "b");
  }

  @Test
  void aTaskCanCrashAfterItsLastLine() {
    world.job = () -> world.note(tools.pay("o") + " is noted");
    agent.faults().onTask("job").crashAfter();

    assertThat(agent.run("job", null).state()).isEqualTo(TaskState.DONE);
    assertThat(world.events).containsExactly("pay o", "pay o is noted", "pay o is noted");
  }

  @Test
  void unguardedCodeHasOnlyFailuresAndCrashes() {
    assertThatIllegalStateException().isThrownBy(agent.faults().onStep("a")::loseReply);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> agent.faults().onTask("jobs"))
        .withMessageContaining("report");
  }
}
