package dev.agentresilience.test.harness;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.alert.ChannelRoute;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.Scheduler;
import dev.agentresilience.task.TaskSearch;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.listed.ModelTools;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;

/** The library in one test's application, as a process that the test starts, drives and crashes. */
public final class TestProcess {
  private static final long LEAST_STRIDE = TimeUnit.SECONDS.toNanos(1);
  private static final long LONGEST_STRIDE = TimeUnit.DAYS.toNanos(7);

  /** Far more than any retries take, and an end to waiting for a run that is paused. */
  private static final int MOST_SKIPS = 500;

  private final ConfigurableListableBeanFactory beans;
  private final SkippingClock clock = new SkippingClock();
  private final Lifetime lifetime = new Lifetime(clock, new Library());
  private final FencedStore store = new FencedStore(clock, lifetime);
  private final FaultPlan plan = new FaultPlan();
  private final List<Alert> alerts = new CopyOnWriteArrayList<>();
  private volatile boolean inTest;

  private TestProcess(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Gives an application that has no beans yet its clock, its store and its faults. */
  public static TestProcess install(ConfigurableListableBeanFactory beans) {
    TestProcess process = new TestProcess(beans);
    beans.registerSingleton("agentResilienceTestClock", process.clock);
    beans.registerSingleton("agentResilienceThrottleReader", new ThrottleReader());
    beans.addBeanPostProcessor(process.new Wiring());
    // The first to be registered is the last to be destroyed.
    ((DefaultSingletonBeanRegistry) beans)
        .registerDisposableBean("agentResilienceTestClock", process::close);
    process.clock.open();
    return process;
  }

  private final class Wiring implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (bean instanceof Engine engine) {
        engine.interceptWith(new CallTracker(clock, lifetime, plan));
        engine.contexts().interceptWith(new CodeFaults(plan, lifetime));
      }
      return bean instanceof Stores ? Stores.inMemory(store.handle()) : bean;
    }
  }

  private final class Library implements Lifetime.Parts {
    @Override
    public void stop() {
      beans.getBean(Scheduler.class).abandon();
      beans.getBean(Alerts.class).stop(Duration.ZERO);
    }

    @Override
    public void forget() {
      beans.getBean(Engine.class).forget();
      beans.getBean(Alerts.class).forget();
    }

    @Override
    public void start() {
      Engine engine = beans.getBean(Engine.class);
      engine.pauses().start(false);
      engine.effects().unknownCount().get();
      if (inTest) {
        beans.getBean(Alerts.class).start(List.of(ChannelRoute.of("test", this::keep)), true);
        beans.getBean(Scheduler.class).startWithoutCron();
      }
    }

    private void keep(Alert alert) {
      if (!lifetime.isThreadOfDeadProcess()) {
        alerts.add(alert);
      }
    }
  }

  /** Starts a new process on an empty store. */
  public void startFresh() {
    replaceAll(true);
  }

  /** Ends what a test has left running. */
  public void stop() {
    replaceAll(false);
  }

  private void replaceAll(boolean forTest) {
    lifetime.testRunsOnThisThread();
    // Under lazy initialization they are made here, and not on the thread of the restart.
    List.of(Engine.class, Alerts.class, Scheduler.class).forEach(beans::getBean);
    lifetime.restartWith(
        () -> {
          inTest = forTest;
          clock.reset();
          store.clear();
          plan.clear();
          alerts.clear();
        });
  }

  private void close() {
    lifetime.close();
    clock.close();
  }

  public FaultPlan plan() {
    return plan;
  }

  /** A new fault on a tool, by its own name or the one that models know, or on a model. */
  public ArmedFault faultOn(String name) {
    List<String> names = plan.names();
    if (names.contains(name)) {
      return plan.add(GuardedCall.Kind.GUARDED, name);
    }
    ToolSpec offered = beans.getBean(ModelTools.class).specOf(name);
    if (offered == null) {
      throw new IllegalArgumentException(
          "No guarded tool or model is named '%s'. The names are %s".formatted(name, names));
    }
    return plan.add(GuardedCall.Kind.GUARDED, offered.name());
  }

  public ArmedFault faultOnTask(String name) {
    TaskCatalog catalog = beans.getBean(TaskCatalog.class);
    TaskDefinition task = catalog.find(name);
    if (task == null) {
      throw new IllegalArgumentException(
          "No task is named '%s'. The names are %s"
              .formatted(name, catalog.tasks().stream().map(TaskDefinition::name).toList()));
    }
    return plan.add(GuardedCall.Kind.TASK, task.name());
  }

  public Instant now() {
    return clock.now();
  }

  public List<Alert> alerts() {
    poll();
    return List.copyOf(alerts);
  }

  /** Skips time until a task run has ended or waits for a person. */
  public TaskRun await(String id) {
    AgentTasks tasks = beans.getBean(AgentTasks.class);
    long began = clock.nanos();
    for (int skips = 0; ; skips++) {
      awaitRest();
      TaskRun run =
          tasks
              .find(id)
              .orElseThrow(() -> new IllegalArgumentException("There is no task run " + id));
      if (run.state() != TaskState.WAITING && run.state() != TaskState.RUNNING) {
        return run;
      }
      if (skips == MOST_SKIPS) {
        throw new AssertionError(
            "%s has not ended after %s. Is its task or a domain paused? Its last error: %s"
                .formatted(run, Duration.ofNanos(clock.nanos() - began), run.lastError()));
      }
      // The first look is at what is due already, such as a run that has been woken.
      skipTo(skips == 0 ? began : nextLook(began));
    }
  }

  /** All task runs, once those that are due have had their turn. */
  public List<TaskRun> taskRuns() {
    poll();
    TaskSearch search = beans.getBean(Scheduler.class).agentTasks(Visibility.ALL).search();
    return store.taskIds().stream()
        .flatMap(id -> search.holder(id).stream())
        .map(TaskSearch.Found::run)
        .toList();
  }

  /** Skips this much time at once, with no tick of cron. */
  public void skip(Duration duration) {
    awaitRest();
    skipTo(clock.nanos() + Timekeeper.nanosOf(duration));
  }

  /** Skips this much time, and does all that falls due in it. */
  public void advance(Duration duration) {
    awaitRest();
    Scheduler scheduler = beans.getBean(Scheduler.class);
    long began = clock.nanos();
    long end = began + Timekeeper.nanosOf(duration);
    while (true) {
      boolean isOver = clock.nanos() >= end;
      long tick = nextCronTick();
      scheduler.checkCron();
      awaitRest();
      if (isOver) {
        return;
      }
      skipTo(Math.min(Math.min(end, tick), nextLook(began)));
    }
  }

  /**
   * No record says when a breaker lets a task start, so the looks are further and further apart.
   */
  private long nextLook(long began) {
    long now = clock.nanos();
    long stride = Math.max(LEAST_STRIDE, Math.min(now - began, LONGEST_STRIDE));
    return Math.min(store.nextTaskDue(), now + stride);
  }

  private long nextCronTick() {
    long nanos = clock.nanos();
    Instant now = clock.now();
    return beans.getBean(TaskCatalog.class).tasks().stream()
        .map(task -> task.settings().schedule())
        .filter(Objects::nonNull)
        .map(schedule -> schedule.next(now))
        .filter(Objects::nonNull)
        .mapToLong(tick -> nanos + Timekeeper.nanosOf(Duration.between(now, tick).plusMillis(1)))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Runs a block in a durable run, and again from the top after each crash. */
  public <T extends @Nullable Object> T runDurably(String id, Callable<T> block) throws Exception {
    lifetime.testRunsOnThisThread();
    while (true) {
      lifetime.awaitRestart();
      int process = lifetime.process();
      try (AgentRun ignored = beans.getBean(AgentResilience.class).openDurableRun(id)) {
        T value = new CodeFaults(plan, lifetime).task(id, block);
        lifetime.crashIfRecordIsAwaited();
        if (lifetime.process() == process) {
          return value;
        }
      } catch (Exception | Error thrown) {
        lifetime.crashIfRecordIsAwaited();
        if (lifetime.process() == process) {
          throw thrown;
        }
      }
      // As long as it takes until a task is taken over.
      lifetime.awaitRestart();
      Duration lease = beans.getBean(ResilienceSettings.class).scheduler().lease();
      skipTo(clock.nanos() + Timekeeper.nanosOf(lease));
    }
  }

  private void skipTo(long nanos) {
    try {
      clock.sleep(nanos - clock.nanos()).get();
    } catch (ExecutionException | CancellationException crashed) {
      // The caller looks again, at the next process.
    } catch (InterruptedException interrupted) {
      throw stoppedBy(interrupted);
    }
    poll();
  }

  private void poll() {
    awaitRest();
    clock.pollNow();
    awaitRest();
  }

  private void awaitRest() {
    lifetime.testRunsOnThisThread();
    if (clock.activities().on(Thread.currentThread()) != null) {
      throw new IllegalStateException("AgentTester cannot be used inside a tool or a task");
    }
    try {
      int process;
      do {
        process = lifetime.process();
        lifetime.awaitRestart();
        clock.awaitRest();
      } while (process != lifetime.process() || lifetime.isRestarting());
    } catch (InterruptedException interrupted) {
      throw stoppedBy(interrupted);
    }
  }

  private static IllegalStateException stoppedBy(InterruptedException interrupted) {
    Thread.currentThread().interrupt();
    return new IllegalStateException(
        "Interrupted while a tool or a task was still at work", interrupted);
  }
}
