package dev.agentresilience.task;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.TaskState;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.journal.TaskLookup;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.task.definition.TaskDefinition;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Ties each journal to its task run, which decides how long it is kept. */
final class TaskJournals implements TaskLookup {

  private final TaskRecords records;
  private final Journals journals;

  TaskJournals(TaskRecords records, Journals journals) {
    this.records = records;
    this.journals = journals;
  }

  /** For an attempt whose body this thread is about to invoke. */
  Journal open(TaskDefinition task, TaskRecord run, long createdAt) {
    return journals.ofTask(run.scope, run.id, refOf(run, createdAt), task.settings().resume());
  }

  private static TaskRef refOf(TaskRecord run, long createdAt) {
    return new TaskRef(run.address(), createdAt, requireNonNullElse(run.replays, 0));
  }

  /** Deletes the content of a cancelled run that no worker is in. */
  CompletableFuture<?> finish(TaskRecord run, long createdAt, Duration retention) {
    return journals.finishIfAny(run.scope, run.id, refOf(run, createdAt), retention);
  }

  /** Deletes the journal of a task run that is gone. */
  CompletableFuture<?> remove(TaskRecord run, long createdAt) {
    return journals.removeIfAny(run.scope, run.id, refOf(run, createdAt));
  }

  /** Once the task run's record has been stored. What is left undone here is done later. */
  static void afterAttempt(TaskDefinition task, TaskRecord run, Journal journal) {
    if (statusOf(run) == Status.FINISHED && (journal.isUsed() || run.startedBefore)) {
      journal.finish(task.settings().retention());
    }
  }

  @Override
  public CompletableFuture<Status> statusOf(TaskRef task) {
    return records
        .at(task.address())
        .thenApply(
            stored -> {
              if (!stored.exists() || stored.createdAt() != task.createdAt()) {
                return Status.GONE;
              }
              return stored.isUnreadable() ? Status.OPEN : statusOf(stored.requireValue());
            });
  }

  private static Status statusOf(TaskRecord run) {
    return run.isFinished() && run.state != TaskState.DEAD && !run.isUndoneDeadLetter()
        ? Status.FINISHED
        : Status.OPEN;
  }
}
