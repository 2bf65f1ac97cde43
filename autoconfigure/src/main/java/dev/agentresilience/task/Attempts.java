package dev.agentresilience.task;

import static dev.agentresilience.store.Replies.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.TaskState;
import dev.agentresilience.approval.ApprovalDesk;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Takes a due run through one attempt: the claim, the body, and the write of what follows. */
final class Attempts {
  private static final Log log = LogFactory.getLog(Attempts.class);
  private static final CompletableFuture<Optional<Duration>> NOT_DUE_AGAIN =
      completedFuture(Optional.empty());

  private final TaskRecords records;
  private final Timekeeper time;
  private final SchedulerSettings settings;
  private final Judge judge;
  private final Reports reports;
  private final ApprovalDesk approvals;
  private final Set<Brake> running = ConcurrentHashMap.newKeySet();
  private volatile boolean stopped;

  Attempts(
      TaskRecords records,
      Timekeeper time,
      SchedulerSettings settings,
      Judge judge,
      Reports reports,
      ApprovalDesk approvals) {
    this.records = records;
    this.time = time;
    this.settings = settings;
    this.judge = judge;
    this.reports = reports;
    this.approvals = approvals;
  }

  /**
   * Returns when the body has ended. The future completes when the result is stored too, with the
   * wait until the run is due again, if it is.
   */
  CompletableFuture<Optional<Duration>> make(Lane lane, StoredRecord due) {
    TaskRecord run = TaskRecord.read(due.json());
    if (run == null) {
      return NOT_DUE_AGAIN;
    }
    Task task = lane.task;
    Lease lease = new Lease(records.store, time, due, settings.lease());
    if (run.state == TaskState.RUNNING) {
      return end(task, run, lease, judge.afterWorkerDied(task, run), 0);
    }
    if (run.approvalExpired != null) {
      return end(task, run, lease, judge.afterApprovalExpired(task, run), 0);
    }
    Ending stillPaused = judge.whilePaused(task, run);
    if (stillPaused != null) {
      return end(task, run, lease, stillPaused, 0);
    }
    run.start(time.now());
    Brake brake = new Brake();
    running.add(brake);
    try {
      return claimAndRun(lane, run, lease, brake);
    } finally {
      running.remove(brake);
      lease.stopRenewing();
    }
  }

  private CompletableFuture<Optional<Duration>> claimAndRun(
      Lane lane, TaskRecord run, Lease lease, Brake brake) {
    Task task = lane.task;
    boolean claimed = false;
    try {
      claimed = await(lease.acquire(run, () -> brake.pull(Brake.Reason.LEASE_LOST)));
      if (!claimed) {
        lane.lostRace();
        return NOT_DUE_AGAIN;
      }
      if (task.settings.schedule() != null && !Turn.take(records, task, run.address())) {
        return end(task, run, lease, judge.defer(run, settings.pollInterval()), 0);
      }
    } catch (StoreUnavailableException outage) {
      log.debug("A run cannot be claimed", outage);
      return claimed || outage.sent()
          ? end(task, run, lease, judge.defer(run, settings.pollInterval()), 0)
          : NOT_DUE_AGAIN;
    }
    long began = time.nanos();
    Ending ending =
        !stopped && lease.isSafe() && brake.enter()
            ? runBody(task, run, brake)
            : judge.defer(run, Duration.ZERO);
    if (ending.result() == Ending.Result.PARKED && run.approval != null) {
      // Before the run parks, so that a crash in between leaves it to a takeover.
      await(approvals.addWaiter(run.approval, run.address()));
    }
    return end(task, run, lease, ending, time.nanos() - began);
  }

  private Ending runBody(Task task, TaskRecord run, Brake brake) {
    Future<?> timeout =
        time.schedule(
            Timekeeper.nanosOf(task.settings.timeout()), () -> brake.pull(Brake.Reason.TIMEOUT));
    RunningAttempt attempt =
        new RunningAttempt(
            run.address(), task.settings.timeout(), brake, ConcurrentHashMap.newKeySet());
    Throwable thrown = null;
    try {
      task.body.run(run, attempt);
    } catch (Throwable failure) {
      thrown = failure;
    }
    Brake.Reason stoppedFor = brake.leave();
    timeout.cancel(false);
    if (thrown != null) {
      log.debug("Task " + task.name + " threw", thrown);
    }
    return judge.after(task, run, thrown, stoppedFor, attempt.pausedDomains());
  }

  private CompletableFuture<Optional<Duration>> end(
      Task task, TaskRecord run, Lease lease, Ending ending, long elapsedNanos) {
    return lease
        .end(run, ending.span())
        .thenApply(
            held -> {
              if (held) {
                reports.ended(task, run, ending, elapsedNanos);
              }
              return Optional.of(ending.span())
                  .filter(wait -> held && run.state == TaskState.WAITING);
            });
  }

  /** Interrupts the bodies that run, and lets no other start. */
  void stop() {
    stopped = true;
    running.forEach(brake -> brake.pull(Brake.Reason.SHUTDOWN));
  }
}
