package dev.agentresilience.task;

import dev.agentresilience.context.DaemonThreads;
import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.task.definition.CronSchedule;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The scheduler's timers and threads, from one start to the stop after it. */
final class RunningScheduler {
  private static final Log log = LogFactory.getLog(RunningScheduler.class);
  private static final int POLLS_A_ROUND = 10;

  /** Enough to kill a command that ignores the request, and to store that. In real time. */
  private static final long SECONDS_AFTER_INTERRUPT = 5;

  private final DuePoll duePoll;
  private final Timekeeper time;
  private final Duration pollInterval;
  private final TaskAttemptRunner attempts;
  private final TaskWorkers workers;
  private final ExecutorService maintenanceThread =
      ThreadPools.fixed("agent-task-housekeeping-", 1, 8);
  private final List<PeriodicJob> jobs = new ArrayList<>();
  private final List<CronTrigger> triggers = new ArrayList<>();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

  RunningScheduler(
      Scheduler.Parts parts,
      TaskRecords records,
      TaskReporter reporter,
      TaskEndings endings,
      TaskMaintenance maintenance) {
    List<TaskDefinition> tasks = parts.catalog().tasks();
    time = parts.time();
    duePoll = new DuePoll(records.due(), time);
    pollInterval = parts.settings().pollInterval();
    TaskRetryPolicy retryPolicy = new TaskRetryPolicy(parts.rules(), time, parts.random());
    attempts =
        new TaskAttemptRunner(
            records,
            time,
            parts.settings(),
            retryPolicy,
            reporter,
            parts.approvals(),
            new TaskJournals(records, parts.journals()),
            endings,
            parts.catalog().results(),
            parts.runs());
    workers = new TaskWorkers(tasks, records, attempts, time, parts.settings());
    records.tenants().onDue(workers::wakeTenant);
    jobs.add(PeriodicJob.ofAsync(time, pollInterval, this::poll));
    Duration betweenRounds = pollInterval.multipliedBy(POLLS_A_ROUND);
    jobs.add(
        PeriodicJob.ofAsync(
            time,
            betweenRounds,
            () ->
                CompletableFuture.runAsync(
                    () -> maintenance.round(duePoll), time.track(maintenanceThread))));
    for (TaskDefinition task : tasks) {
      CronSchedule schedule = task.settings().schedule();
      if (schedule != null) {
        triggers.add(new CronTrigger(task, schedule, records, reporter, workers::wake));
      }
    }
  }

  void start(boolean withCron) {
    if (withCron && !triggers.isEmpty()) {
      triggers.forEach(
          trigger -> jobs.add(PeriodicJob.withOwnWaits(time, pollInterval, trigger::check)));
      // Every other thread of the library is a daemon, and a cron runner may have none of its own.
      Thread keepAlive = DaemonThreads.named("agent-task-keep-alive-").newThread(stopped::join);
      keepAlive.setDaemon(false);
      keepAlive.start();
    }
    jobs.forEach(PeriodicJob::start);
  }

  /**
   * While nothing is due or running this is all that polling costs, however many tasks and task
   * runs there are.
   */
  private CompletableFuture<?> poll() {
    return CompletableFuture.allOf(attempts.stopAllCancelled(), wakeIfAnyIsDue());
  }

  private CompletableFuture<?> wakeIfAnyIsDue() {
    return duePoll
        .anyIsDue()
        .thenAccept(
            isDue -> {
              if (isDue) {
                workers.wakeAll();
              }
            });
  }

  void checkCron() {
    triggers.forEach(CronTrigger::check);
  }

  void wake(String task) {
    workers.wake(task);
  }

  void stopCancelled(String storedId) {
    attempts.stopCancelled(storedId);
  }

  void abandon() {
    takeNoWork();
    attempts.stop();
    stopped.complete(true);
  }

  private CompletableFuture<Boolean> takeNoWork() {
    jobs.forEach(PeriodicJob::stop);
    maintenanceThread.shutdown();
    return workers.close();
  }

  void stop(Duration grace) {
    CompletableFuture<Boolean> drained = takeNoWork();
    if (!grace.isZero() && !drained.isDone()) {
      CompletableFuture<Boolean> graceOver = time.sleep(Timekeeper.nanosOf(grace));
      CompletableFuture.anyOf(drained, graceOver).join();
      graceOver.cancel(false);
    }
    attempts.stop();
    if (!drained
        .copy()
        .completeOnTimeout(false, SECONDS_AFTER_INTERRUPT, TimeUnit.SECONDS)
        .join()) {
      log.warn(
          "shutdown.grace is over, and a task ignores the interrupt or cannot store its result. Another process takes it over when this one has ended and its lease has run out.");
    }
    stopped.complete(true);
  }
}
