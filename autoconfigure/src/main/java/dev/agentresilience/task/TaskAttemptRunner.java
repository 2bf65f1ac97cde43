package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.agent.TaskContexts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.task.attempt.RunningAttempt;
import dev.agentresilience.task.attempt.TaskAttemptResult;
import dev.agentresilience.task.attempt.TaskCancellation;
import dev.agentresilience.task.definition.Results;
import dev.agentresilience.task.definition.SchedulerSettings;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.UnfitValueException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Takes a due task run through one attempt: the claim, the body, and the write of what follows. */
final class TaskAttemptRunner {
  private static final Log log = LogFactory.getLog(TaskAttemptRunner.class);
  private static final CompletableFuture<Optional<Duration>> NOT_DUE_AGAIN =
      completedFuture(Optional.empty());

  private final TaskRecords records;
  private final Timekeeper time;
  private final SchedulerSettings settings;
  private final TaskRetryPolicy retryPolicy;
  private final TaskReporter reporter;
  private final ApprovalService approvals;
  private final TaskJournals journals;
  private final TaskEndings endings;
  private final Results results;
  private final TaskContexts contexts;

  /** By the stored id of the task run. */
  private final Map<String, TaskCancellation> running = new ConcurrentHashMap<>();

  private volatile boolean stopped;

  TaskAttemptRunner(
      TaskRecords records,
      Timekeeper time,
      SchedulerSettings settings,
      TaskRetryPolicy retryPolicy,
      TaskReporter reporter,
      ApprovalService approvals,
      TaskJournals journals,
      TaskEndings endings,
      Results results,
      TaskContexts contexts) {
    this.contexts = contexts;
    this.records = records;
    this.time = time;
    this.settings = settings;
    this.retryPolicy = retryPolicy;
    this.reporter = reporter;
    this.approvals = approvals;
    this.journals = journals;
    this.endings = endings;
    this.results = results;
  }

  /**
   * Returns when the body has ended. The future completes when the result is stored too, with the
   * wait until the task run is due again, if it is.
   */
  CompletableFuture<Optional<Duration>> make(DueRunQueue queue, Stored<TaskRecord> due) {
    TaskRecord run = due.value();
    if (run == null) {
      return NOT_DUE_AGAIN;
    }
    TaskDefinition task = queue.task;
    TaskLease lease = new TaskLease(records, time, due, settings.lease());
    if (run.state == TaskState.RUNNING) {
      return end(task, run, lease, retryPolicy.afterWorkerDied(task, run), 0);
    }
    if (run.approvalExpired != null) {
      return end(task, run, lease, retryPolicy.afterApprovalExpired(task, run), 0);
    }
    TaskAttemptResult stillPaused = retryPolicy.whilePaused(task, run);
    if (stillPaused != null) {
      return end(task, run, lease, stillPaused, 0);
    }
    run.start(time.now());
    TaskCancellation cancellation = new TaskCancellation();
    running.put(due.id(), cancellation);
    try {
      Journal journal = journals.open(task, run, due.createdAt());
      return claimAndInvoke(queue, run, lease, cancellation, journal);
    } finally {
      running.remove(due.id());
      lease.stopRenewing();
    }
  }

  private CompletableFuture<Optional<Duration>> claimAndInvoke(
      DueRunQueue queue,
      TaskRecord run,
      TaskLease lease,
      TaskCancellation cancellation,
      Journal journal) {
    TaskDefinition task = queue.task;
    boolean claimed = false;
    try {
      claimed =
          await(lease.acquire(run, () -> cancellation.cancel(TaskCancellation.Reason.LEASE_LOST)));
      if (!claimed) {
        queue.lostRace(run);
        return NOT_DUE_AGAIN;
      }
      if (task.settings().schedule() != null
          && !ScheduledTaskLock.take(records, task, run.address())) {
        return end(task, run, lease, retryPolicy.defer(run, settings.pollInterval()), 0);
      }
    } catch (StoreUnavailableException outage) {
      log.debug("A run cannot be claimed", outage);
      return claimed || outage.sent()
          ? end(task, run, lease, retryPolicy.defer(run, settings.pollInterval()), 0)
          : NOT_DUE_AGAIN;
    }
    long began = time.nanos();
    TaskAttemptResult result =
        !stopped && lease.isSafe() && cancellation.enter()
            ? invokeBody(task, run, cancellation, journal)
            : retryPolicy.defer(run, Duration.ZERO);
    if (result.result() == TaskAttemptResult.Result.PARKED) {
      // Before the run parks, so that a crash in between leaves it to a takeover.
      run.awaitedApprovals().forEach(id -> await(approvals.addWaiter(id, run.address())));
    }
    if ((run.state == TaskState.DONE || run.state == TaskState.UNDONE) && approvals.hasTools()) {
      withdrawApprovals(run);
    }
    return end(
        task,
        run,
        lease,
        result,
        time.nanos() - began,
        () -> TaskJournals.afterAttempt(task, run, journal));
  }

  /** Before the run is stored as done, so that a crash in between leaves it to a takeover. */
  private void withdrawApprovals(TaskRecord run) {
    try {
      await(approvals.withdrawUnused(run.address(), null));
    } catch (StoreUnavailableException outage) {
      log.debug("A run's approvals are withdrawn once the store is back", outage);
      withdrawLater(run.address());
    }
  }

  private void withdrawLater(String address) {
    if (!stopped) {
      time.schedule(
          Timekeeper.nanosOf(settings.pollInterval()),
          () ->
              approvals
                  .withdrawUnused(address, null)
                  .whenComplete(
                      (withdrawn, outage) -> {
                        if (outage != null) {
                          withdrawLater(address);
                        }
                      }));
    }
  }

  private TaskAttemptResult invokeBody(
      TaskDefinition task, TaskRecord run, TaskCancellation cancellation, Journal journal) {
    Future<?> timeout =
        time.schedule(
            Timekeeper.nanosOf(task.settings().timeout()),
            () -> cancellation.cancel(TaskCancellation.Reason.TIMEOUT));
    RunningAttempt attempt =
        new RunningAttempt(
            run.address(),
            task.settings().timeout(),
            cancellation,
            ConcurrentHashMap.newKeySet(),
            journal,
            records.stopping().inGroup(TaskRecords.idOf(run.address())));
    Object returned = null;
    Throwable thrown = null;
    try {
      if (run.undoneBy == null) {
        returned =
            contexts
                .interceptor()
                .<@Nullable Object>task(
                    task.name(), () -> task.body().invoke(run.asInput(), attempt));
      } else {
        contexts.undo(run.id, run.scope, attempt);
      }
    } catch (Throwable failure) {
      thrown = failure;
    }
    TaskCancellation.Reason stoppedFor = cancellation.leave();
    timeout.cancel(false);
    if (thrown != null) {
      log.debug("Task " + task.name() + " threw", thrown);
    }
    TaskAttemptResult result =
        retryPolicy.after(task, run, thrown, stoppedFor, attempt.pausedDomains());
    if (run.state == TaskState.DONE && returned != null) {
      keepResult(task, run, returned);
    }
    // A model is told of a denial and goes on, so it is the task's own refusal that ends the run.
    if (thrown != null
        && Causes.of(thrown).anyMatch(ToolRefusedException.class::isInstance)
        && journal.endsWithDenial()) {
      run.refusedAfterDenial = true;
    }
    return result;
  }

  /** The work is finished, so nothing that goes wrong here may fail the attempt. */
  private void keepResult(TaskDefinition task, TaskRecord run, Object returned) {
    try {
      run.keepResult(results.write(returned, task));
    } catch (UnfitValueException unfit) {
      run.loseResult("it " + unfit.getMessage());
    } catch (Throwable unexpected) {
      run.loseResult("reading it threw " + unexpected.getClass().getName());
    }
  }

  private CompletableFuture<Optional<Duration>> end(
      TaskDefinition task,
      TaskRecord run,
      TaskLease lease,
      TaskAttemptResult result,
      long elapsedNanos) {
    return end(task, run, lease, result, elapsedNanos, () -> {});
  }

  private CompletableFuture<Optional<Duration>> end(
      TaskDefinition task,
      TaskRecord run,
      TaskLease lease,
      TaskAttemptResult result,
      long elapsedNanos,
      Runnable ifStored) {
    return lease
        .end(run, result.span())
        .thenCompose(
            held -> {
              if (!held) {
                return NOT_DUE_AGAIN;
              }
              Stored<TaskRecord> cancelled = lease.cancelledRun();
              if (cancelled != null) {
                return endings.finishCancelled(cancelled).thenCompose(finished -> NOT_DUE_AGAIN);
              }
              ifStored.run();
              reporter.ended(task, run, result, elapsedNanos);
              return completedFuture(
                  Optional.of(result.span()).filter(wait -> run.state == TaskState.WAITING));
            });
  }

  /** One request for all attempts of this process, and none while it has no attempt. */
  CompletableFuture<?> stopAllCancelled() {
    return running.isEmpty()
        ? completedFuture(true)
        : records
            .stopping()
            .positions(Pages.MOST)
            .thenAccept(all -> all.forEach(each -> stopCancelled(each.id())));
  }

  void stopCancelled(String storedId) {
    TaskCancellation cancellation = running.get(storedId);
    if (cancellation != null) {
      cancellation.cancel(TaskCancellation.Reason.CANCELLED);
    }
  }

  /** Interrupts the bodies that have been invoked, and lets no other start. */
  void stop() {
    stopped = true;
    running.values().forEach(cancellation -> cancellation.cancel(TaskCancellation.Reason.SHUTDOWN));
  }
}
