package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.TaskState;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Cancels task runs, queues their undos, and brings them to their end. Any process may, with or
 * without the task.
 *
 * <p>A cancelled run is first stored as stopping, under its worker's lease if it has a worker. So
 * whoever finds that lease run out can finish what a crash has cut short.
 */
final class TaskEndings {

  private final Scheduler.Parts parts;
  private final TaskRecords records;
  private final TaskJournals journals;
  private final TaskReporter reporter;
  private final Consumer<String> stopLocalAttempt;

  /** The consumer is given the stored id of a run that has been cancelled. */
  TaskEndings(
      Scheduler.Parts parts,
      TaskRecords records,
      TaskReporter reporter,
      Consumer<String> stopLocalAttempt) {
    this.parts = parts;
    this.records = records;
    journals = new TaskJournals(records, parts.journals());
    this.reporter = reporter;
    this.stopLocalAttempt = stopLocalAttempt;
  }

  /** It blocks. False where the record has changed since it was read. */
  boolean cancel(Stored<TaskRecord> stored, String by) {
    TaskRecord run = stored.requireValue();
    TaskState before = run.state;
    if (before == TaskState.CANCELLED) {
      return true;
    }
    if (run.isFinished() && before != TaskState.DEAD) {
      throw new IllegalStateException("The run is " + before + ", so there is nothing to cancel");
    }
    boolean hasWorker = before == TaskState.RUNNING;
    Duration lease =
        hasWorker
            ? Duration.ofMillis(stored.dueAt() - await(records.now()))
            : parts.settings().lease();
    run.cancel(by, hasWorker ? stored.revision() : "");
    StoreReply<TaskRecord> reply = await(records.save(stored, lease));
    if (!reply.written()) {
      return false;
    }
    reporter.cancelled(parts.catalog().find(run.task), run, before);
    if (hasWorker) {
      stopLocalAttempt.accept(stored.id());
    } else {
      await(finishCancelled(reply));
    }
    return true;
  }

  /** It blocks. False where the record has changed since it was read. */
  boolean undo(Stored<TaskRecord> stored, String by) {
    TaskRecord run = stored.requireValue();
    TaskState before = run.state;
    if (run.undoneBy != null && before != TaskState.DEAD) {
      return true;
    }
    if (!run.isFinished() && before != TaskState.CANCELLED) {
      throw new IllegalStateException("The run is " + before + ". Cancel it before you undo it.");
    }
    if (run.archived) {
      throw new IllegalStateException(
          "The run is archived. Its effects are no longer on record, so an undo could repeat one.");
    }
    run.requestUndo(by);
    Duration span =
        run.stoppingUnder == null
            ? Duration.ZERO
            : Duration.ofMillis(stored.dueAt() - await(records.now()));
    boolean written = await(records.save(stored, span)).written();
    if (written) {
      reporter.changed(run, "to be undone", before == TaskState.DEAD);
    }
    return written;
  }

  /** It blocks. What an outage leaves of a discarded run's journal is removed later. */
  void removeJournal(Stored<TaskRecord> discarded) {
    journals
        .remove(discarded.requireValue(), discarded.createdAt())
        .exceptionally(outage -> null)
        .join();
  }

  /** For a cancelled run whose body, if it had begun, has ended. */
  CompletableFuture<?> finishCancelled(Stored<TaskRecord> stopping) {
    TaskRecord run = stopping.requireValue();
    run.stoppingUnder = null;
    Duration retention = parts.catalog().retentionOf(run.task);
    return parts
        .approvals()
        .withdrawUnused(run.address(), run.approval)
        .thenCompose(withdrawn -> journals.finish(run, stopping.createdAt(), retention))
        .thenCompose(
            deleted -> {
              if (run.undoneBy != null) {
                run.queueUndo();
              }
              return records.save(stopping, run.undoneBy == null ? retention : Duration.ZERO);
            })
        .thenCompose(this::finishIfUndoCameBetween);
  }

  private CompletableFuture<?> finishIfUndoCameBetween(StoreReply<TaskRecord> reply) {
    TaskRecord run = reply.value();
    return !reply.written() && run != null && run.stoppingUnder != null && run.undoneBy != null
        ? finishCancelled(reply)
        : CompletableFuture.completedFuture(reply);
  }

  /** Finishes the cancelled runs whose worker, or whose canceller, has died. It blocks. */
  void sweep(int most) {
    records
        .stopping()
        .due()
        .scan(TaskRecords.PAGE)
        .limit(most)
        .filter(stored -> !stored.isUnreadable())
        .forEach(stored -> await(finishCancelled(stored)));
  }
}
