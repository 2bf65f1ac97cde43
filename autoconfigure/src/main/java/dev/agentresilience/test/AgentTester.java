package dev.agentresilience.test;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.TaskRun;
import dev.agentresilience.test.harness.FaultPlan;
import dev.agentresilience.test.harness.TestProcess;
import dev.agentresilience.test.script.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;

/** The bean with which an {@link AgentTest} runs tasks, injects faults and lets time pass. */
public final class AgentTester {
  private final ApplicationContext context;
  private final TestProcess process;
  private final Script script;
  private final AtomicInteger submitted = new AtomicInteger();

  AgentTester(ApplicationContext context, TestProcess process, Script script) {
    this.script = script;
    this.context = context;
    this.process = process;
  }

  /** Submits a task under a new id, and {@linkplain #await awaits} it. */
  public TaskRun run(String task, @Nullable Object payload) {
    return run(task, task + "-" + submitted.incrementAndGet(), payload);
  }

  /** Submits a task, and {@linkplain #await awaits} it. */
  public TaskRun run(String task, String id, @Nullable Object payload) {
    context.getBean(AgentTasks.class).submit(task, id, payload);
    return await(id);
  }

  /**
   * Takes a task run through its retries and crashes, until it has ended or needs approval. Call it
   * again after a decision or a replay, or for a run that the application has submitted.
   *
   * @throws IllegalArgumentException if there is no such run
   * @throws AssertionError if it would wait for ever, as under a pause
   */
  public TaskRun await(String id) {
    TaskRun run = process.await(id);
    script.throwIfRanOut();
    return run;
  }

  /**
   * Runs a block in the durable run of this id, and again from the top after each crash. Whatever
   * else it throws comes out.
   */
  public <T extends @Nullable Object> T runDurably(String id, Callable<T> block) throws Exception {
    T value = process.runDurably(id, block);
    script.throwIfRanOut();
    return value;
  }

  /** Prepares a sweep of a task, which starts with an empty store and no faults. */
  public Sweep<TaskRun> sweep(String task, @Nullable Object payload) {
    return new Sweep<>(this, new SweptTask(this, task, payload));
  }

  /**
   * Prepares a sweep of a block in a durable run. After a crash, a failure or an approval the block
   * runs again under the same id, as it would for a caller that comes back.
   */
  public <T extends @Nullable Object> Sweep<T> sweep(Callable<T> block) {
    return new Sweep<>(this, new SweptBlock<>(this, block));
  }

  /** The same for a block with no value. */
  public Sweep<@Nullable Void> sweep(Sweep.Block block) {
    return sweep(
        () -> {
          block.run();
          return null;
        });
  }

  /** Lets time pass, and returns when all that fell due is done. Cron ticks only in here. */
  public void advance(Duration duration) {
    Assert.isTrue(!duration.isNegative(), "Time cannot go back");
    process.advance(duration);
  }

  /** The library's time: the real time at which the test began, and all that has been skipped. */
  public Instant now() {
    return process.now();
  }

  /** The faults of this test. */
  public Faults faults() {
    return new Faults(process);
  }

  /** The alerts of this test, oldest first, once nothing is running. None has been sent. */
  public List<Alert> alerts() {
    return process.alerts();
  }

  void reset() {
    submitted.set(0);
    process.startFresh();
    script.rewind();
  }

  Script script() {
    return script;
  }

  TestProcess process() {
    return process;
  }

  FaultPlan plan() {
    return process.plan();
  }

  ApplicationContext context() {
    return context;
  }
}
