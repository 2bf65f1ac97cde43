package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolCall;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.test.AgentTester;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@Shop.ShopTest
class SkippedTimeTest {
  @Autowired AgentTester agent;
  @Autowired Shop.Tools tools;
  @Autowired Shop.World world;
  @Autowired AgentTasks tasks;
  @Autowired Approvals approvals;
  private Instant began = Instant.MIN;

  @BeforeEach
  void clearTheWorld() {
    world.events.clear();
    began = agent.now();
  }

  private Duration skipped() {
    return Duration.between(began, agent.now());
  }

  private static <T> FutureTask<T> onAnotherThread(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  @Test
  void aDirectCallWaitsForQuotaInNoTime() {
    tools.ration();
    tools.ration();
    tools.ration();

    assertThat(skipped().toMinutes()).isEqualTo(2);
  }

  @Test
  void aSlowBodyIsNotCutShortWhileAnotherCallWaits() throws Exception {
    agent.faults().on("look").timeOut();
    CompletableFuture<FutureTask<String>> other = new CompletableFuture<>();

    Duration left =
        tools.quickly(
            () -> {
              other.complete(onAnotherThread(tools::look));
              // Ten times its timeout.
              Thread.sleep(200);
              return ToolCall.current().remaining();
            });

    assertThat(left).isGreaterThan(Duration.ofMillis(19));
    assertThat(other.join().get()).isEqualTo("attempt 2");
  }

  @Test
  void aNestedCallsWaitIsSkipped() throws Exception {
    agent.faults().on("look").throttle();

    assertThat(tools.within(tools::look)).isEqualTo("attempt 2");
  }

  @Test
  void waitsOnATasksOtherThreadsAreSkipped() {
    world.job =
        () -> {
          onAnotherThread(AgentRun.current().wrap(() -> tools.pay("a"))).get();
          return onAnotherThread(() -> tools.pay("b")).get();
        };
    agent.faults().on("pay").timeOut();
    agent.faults().on("pay").onCall(2).timeOut();

    assertThat(agent.run("job", null).attempts()).isEqualTo(1);
    assertThat(skipped().toMinutes()).isEqualTo(2);
  }

  @Test
  void aBodyThatWaitsForACallWithNoContextGoesOnInRealTime() throws Exception {
    agent.faults().on("look").throttle();

    assertThat(tools.within(() -> onAnotherThread(tools::look).get())).isEqualTo("attempt 2");
  }

  @Test
  void aRunStartsAtItsTimeAndCronDoesNotTickMeanwhile() {
    world.job = () -> world.note("job");
    tasks.submit("job", "j", null, began.plus(Duration.ofDays(90)));
    assertThat(world.events).isEmpty();

    assertThat(agent.await("j").state()).isEqualTo(TaskState.DONE);

    assertThat(skipped().toSeconds()).isEqualTo(Duration.ofDays(90).toSeconds());
    assertThat(world.events).containsExactly("job");
  }

  @Test
  void advancingRunsWhatFallsDueAndNothingLater() {
    world.job = () -> world.note("job");
    tasks.submit("job", "j", null, began.plus(Duration.ofMinutes(61)));

    agent.advance(Duration.ofHours(1));
    assertThat(world.count("report")).isEqualTo(60);
    assertThat(world.count("job")).isZero();

    agent.advance(Duration.ofMinutes(2));
    assertThat(world.count("report")).isEqualTo(62);
    assertThat(world.count("job")).isOne();
  }

  @Test
  void aFailingTaskUsesAllItsAttempts() {
    world.job =
        () -> {
          throw new IllegalStateException(world.note("job"));
        };

    assertThat(agent.run("job", null).state()).isEqualTo(TaskState.DEAD);

    assertThat(world.events).hasSize(5);
    // 1, 2, 4 and 8 minutes, each with half of its jitter.
    assertThat(skipped().toSeconds()).isEqualTo(1035);
  }

  @Test
  void aRunGoesOnAfterItsApproval() {
    world.job = () -> tools.refund("o");

    TaskRun run = agent.run("job", null);
    assertThat(run.state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    assertThat(world.events).isEmpty();
    approvals.approve(approvals.pending().get(0).id(), "ann");

    assertThat(agent.await(run.id()).state()).isEqualTo(TaskState.DONE);
    assertThat(world.events).containsExactly("refund o");
  }

  @Test
  void aRunThatCanNeverEndFailsTheTest(@Autowired Engine engine) {
    world.job = tools::look;
    engine.domain("bank").pauseSwitch().set(true, "ann");

    assertThatThrownBy(() -> agent.run("job", null))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("paused");
  }
}
