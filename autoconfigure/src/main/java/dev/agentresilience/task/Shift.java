package dev.agentresilience.task;

import dev.agentresilience.context.CleanThreads;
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
final class Shift {
  private static final Log log = LogFactory.getLog(Shift.class);
  private static final int POLLS_A_ROUND = 10;

  /** Enough to kill a command that ignores the request, and to store that. In real time. */
  private static final long SECONDS_AFTER_INTERRUPT = 5;

  private final List<Task> tasks;
  private final TaskRecords records;
  private final Timekeeper time;
  private final Duration pollInterval;
  private final Attempts attempts;
  private final Workers workers;
  private final ExecutorService housekeeper = Workers.pool("agent-task-housekeeping-", 1);
  private final List<Repeater> repeaters = new ArrayList<>();
  private final CompletableFuture<Boolean> over = new CompletableFuture<>();

  Shift(Scheduler.Parts parts, TaskRecords records, Reports reports, Housekeeping housekeeping) {
    this.records = records;
    tasks = parts.catalog().tasks();
    time = parts.time();
    pollInterval = parts.settings().pollInterval();
    Judge judge = new Judge(parts.rules(), time, parts.random());
    attempts = new Attempts(records, time, parts.settings(), judge, reports, parts.approvals());
    workers = new Workers(tasks, records, attempts, time, parts.settings());
    repeaters.add(new Repeater(time, pollInterval, this::poll));
    Duration betweenRounds = pollInterval.multipliedBy(POLLS_A_ROUND);
    repeaters.add(
        new Repeater(
            time,
            betweenRounds,
            () ->
                CompletableFuture.runAsync(housekeeping::round, housekeeper)
                    .thenApply(done -> betweenRounds)));
    for (Task task : tasks) {
      Schedule schedule = task.settings.schedule();
      if (schedule != null) {
        Ticker ticker = new Ticker(task, schedule, records, reports, workers::wake);
        repeaters.add(new Repeater(time, pollInterval, ticker::look));
      }
    }
  }

  void begin() {
    if (tasks.stream().anyMatch(task -> task.settings.schedule() != null)) {
      // Every other thread of the library is a daemon, and a cron runner may have none of its own.
      Thread keeper = CleanThreads.named("agent-task-keep-alive-").newThread(over::join);
      keeper.setDaemon(false);
      keeper.start();
    }
    repeaters.forEach(Repeater::run);
  }

  /** While nothing is due this is all that polling costs, however many tasks and runs there are. */
  private CompletableFuture<Duration> poll() {
    return records
        .positions(TaskRecords.QUEUE, null, 1)
        .thenApply(
            due -> {
              if (!due.isEmpty()) {
                workers.wakeAll();
              }
              return pollInterval;
            });
  }

  void wake(String task) {
    workers.wake(task);
  }

  void end(Duration grace) {
    repeaters.forEach(Repeater::stop);
    housekeeper.shutdown();
    CompletableFuture<Boolean> drained = workers.close();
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
    over.complete(true);
  }
}
