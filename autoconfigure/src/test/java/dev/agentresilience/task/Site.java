package dev.agentresilience.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.test.util.ReflectionTestUtils;

/**
 * Applications that share one store and one manual clock. Their workers are real threads, and
 * {@link #pass} moves the clock only while those rest.
 */
final class Site implements AfterEachCallback {
  private static final Duration STEP = Duration.ofMillis(250);

  final ManualTime time = new ManualTime();
  final RecordStore store = new MemoryRecordStore(time);

  private final Apps apps = new Apps();
  private final SchedulerThreads threads = new SchedulerThreads();
  private AgentTasks reader;

  App app(Class<?>... beans) {
    return appOn(store, beans);
  }

  App appOn(RecordStore view, Class<?>... beans) {
    BeanPostProcessor sharing =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Stores) {
              ReflectionTestUtils.setField(bean, "records", view);
              ReflectionTestUtils.setField(bean, "type", StoreType.JDBC);
            }
            return bean;
          }
        };
    return apps.of(beans)
        .time(time)
        .bean(BeanPostProcessor.class, sharing)
        .bean(SchedulerThreads.class, threads);
  }

  /** Where a body can wait while time passes. */
  Gate gate() {
    return threads.restingAt(Gate.interruptible());
  }

  Gate deafGate() {
    return threads.restingAt(Gate.deaf());
  }

  SwitchedStore connection() {
    return new SwitchedStore(store);
  }

  /** The bean of an application that has no task, and so only reads and writes. */
  AgentTasks tasks() {
    if (reader == null) {
      reader = app().settings("scheduler.enabled=false").start().get(AgentTasks.class);
    }
    return reader;
  }

  TaskRun find(String id) {
    return tasks().find(id).orElseThrow();
  }

  /** Also waits for its worker to let go of the run, before which only a poll starts it again. */
  TaskRun await(String id, TaskState state, int attempts) {
    AgentTasks tasks = tasks();
    threads.awaitWorkers();
    soon()
        .untilAsserted(
            () ->
                assertThat(tasks.find(id))
                    .hasValueSatisfying(
                        run ->
                            assertThat(run)
                                .as("%s, %s", run, run.lastError())
                                .extracting(TaskRun::state, TaskRun::attempts)
                                .containsExactly(state, attempts)));
    threads.awaitWorkers();
    return find(id);
  }

  /** Moves the clock to when a waiting run is due, and on until it has started. */
  Duration passBackoff(String id) {
    TaskRun waiting = find(id);
    pass(Duration.between(time.now(), waiting.dueAt()));
    pollUntil(() -> find(id).attempts() != waiting.attempts());
    return Duration.between(
        waiting.failures().get(waiting.failures().size() - 1).endedAt(), waiting.dueAt());
  }

  /** Lets polls happen, slowly enough for the alerts to keep up. */
  void pollUntil(Callable<Boolean> condition) {
    soon()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              threads.awaitWorkers();
              if (condition.call()) {
                return true;
              }
              pass(STEP);
              return false;
            });
  }

  void pass(long seconds) {
    pass(Duration.ofSeconds(seconds));
  }

  void pass(Duration span) {
    awaitRest();
    for (Duration left = span; left.compareTo(Duration.ZERO) > 0; left = left.minus(STEP)) {
      time.advance(left.compareTo(STEP) < 0 ? left : STEP);
      threads.awaitWorkers();
    }
  }

  /** For when all applications are closed. No timer runs then, so weeks pass at once. */
  void passDowntime(Duration downtime) {
    awaitRest();
    time.advance(downtime);
  }

  private void awaitRest() {
    threads.awaitHousekeeping();
    threads.awaitWorkers();
  }

  /** The thread's state would not tell this from a wait for a lock on the way there. */
  static boolean waitsForBodies(Thread closing) {
    String stack = Arrays.toString(closing.getStackTrace());
    return stack.contains("RunningScheduler.stop") && stack.contains("CompletableFuture.join");
  }

  static ConditionFactory soon() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofSeconds(60));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    apps.afterEach(context);
  }

  static RecordKey keyOf(String address) {
    return new RecordKey(TaskRecord.KIND.name(), TaskRecords.idOf(address));
  }
}
