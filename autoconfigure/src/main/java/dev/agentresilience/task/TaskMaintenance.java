package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.effect.HeldEffects;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Stored;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What only the passing of time calls for. Any process may do it, and several at once. */
final class TaskMaintenance {
  private static final Duration REPLAYABLE_FOR = Duration.ofDays(30);

  /** Bounds a round, so that one job's backlog does not hold up the others. */
  private static final int MOST_A_ROUND = 10_000;

  private final TaskRecords records;
  private final TaskRunIndex index;
  private final TaskReporter reporter;
  private final ParkedRuns parked;
  private final Submissions submissions;
  private final TaskEndings endings;
  private final HeldEffects heldEffects;
  private volatile long overdueMillis;

  TaskMaintenance(
      TaskRecords records,
      TaskRunIndex index,
      TaskReporter reporter,
      ParkedRuns parked,
      Submissions submissions,
      TaskEndings endings) {
    this.submissions = submissions;
    this.endings = endings;
    this.parked = parked;
    this.records = records;
    this.index = index;
    this.reporter = reporter;
    heldEffects = new HeldEffects(records, this::canStartAgain);
  }

  /** It blocks. */
  void round(DuePoll poll) {
    long now = await(records.now());
    List<Cursor> oldest = await(records.due().positions(1));
    poll.follow(now, oldest);
    overdueMillis = oldest.isEmpty() ? 0 : Math.max(0, now - oldest.get(0).dueAt());
    records
        .parkedTooLong()
        .scan(TaskRecords.PAGE)
        .limit(MOST_A_ROUND)
        .forEach(parked::wakeUnnotified);
    records.tenants().sweep(MOST_A_ROUND, !oldest.isEmpty());
    submissions.sweep(MOST_A_ROUND);
    endings.sweep(MOST_A_ROUND);
    archive(now);
    index.sweep(MOST_A_ROUND);
    heldEffects.sweep(now);
  }

  /** How long the task run that has been due for longest has waited, as of the last round. */
  double overdueSeconds() {
    return overdueMillis / 1e3;
  }

  private void archive(long now) {
    long diedBy = now - REPLAYABLE_FOR.toMillis();
    List<Cursor> oldest = await(records.deadLetters().positions(1));
    if (oldest.isEmpty() || oldest.get(0).dueAt() > diedBy) {
      return;
    }
    // Small pages, since the list goes on with those that are too young.
    records
        .deadLetters()
        .scan(4)
        .takeWhile(stored -> stored.dueAt() <= diedBy)
        .limit(MOST_A_ROUND)
        .forEach(this::archive);
  }

  private void archive(Stored<TaskRecord> stored) {
    TaskRecord run = stored.value();
    if (run != null) {
      run.archived = true;
      if (await(records.save(stored, Duration.ZERO)).written()) {
        reporter.leftDeadLetters(run, "archived");
      }
    }
  }

  private CompletableFuture<Boolean> canStartAgain(String storedId) {
    return records
        .get(storedId)
        .thenApply(
            reply -> {
              TaskRecord run = reply.value();
              return run == null
                  ? reply.exists()
                  : !run.isFinished() || run.isDeadLetter() || run.isUndoneDeadLetter();
            });
  }
}
