package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.journal.RunRecord.State;
import dev.agentresilience.journal.TaskLookup.Status;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Total;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Deletes what runs no longer need. A task's worker does that as soon as it can, and this makes up
 * for one that has crashed.
 */
final class JournalCleaner {

  static final Duration FIRST_LOOK_AT_TASK = Duration.ofMinutes(10);

  private static final Duration LONGEST_BETWEEN_LOOKS = Duration.ofDays(1);
  private static final Duration SHORTEST_INTERVAL = Duration.ofSeconds(1);
  private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(1);
  private static final int PAGE = 100;

  volatile TaskLookup tasks = task -> completedFuture(Status.OPEN);

  private final RecordStore store;
  private final Records<RunRecord> runs;
  private final StepRecords steps;
  private final Duration interval;
  private final PeriodicJob job;

  JournalCleaner(
      RecordStore store,
      Records<RunRecord> runs,
      StepRecords steps,
      Duration retention,
      Timekeeper time) {
    this.store = store;
    this.runs = runs;
    this.steps = steps;
    interval = within(retention, SHORTEST_INTERVAL, LONGEST_INTERVAL);
    job = PeriodicJob.ofAsync(time, interval, this::round);
  }

  /** Only once a run has used its journal, so that other applications do not poll. */
  void start() {
    job.startAfter(interval);
  }

  void stop() {
    job.stop();
  }

  private CompletableFuture<?> round() {
    return runs.list(RunRecord.LIST)
        .due()
        .anyMatch(
            PAGE,
            due ->
                due.isUnreadable() ? completedFuture(false) : clean(due).thenApply(done -> false));
  }

  private CompletableFuture<?> clean(Stored<RunRecord> due) {
    RunRecord run = due.requireValue();
    if (run.task() == null || run.state() == State.REMOVING) {
      return remove(due);
    }
    // The older a task run is, the less often it is looked up.
    Duration age = Duration.ofMillis(due.dueAt() - due.createdAt());
    Duration wait = within(age, FIRST_LOOK_AT_TASK, LONGEST_BETWEEN_LOOKS);
    return tasks
        .statusOf(run.task())
        .thenCompose(
            status -> {
              if (status == Status.GONE) {
                return remove(due);
              }
              return status == Status.FINISHED && run.state() == State.OPEN
                  ? finish(due, wait)
                  : runs.replace(due, run.dueIn(wait));
            });
  }

  CompletableFuture<StoreReply<RunRecord>> finish(Stored<RunRecord> seen, Duration wait) {
    RunRecord run = seen.requireValue();
    return steps
        .deleteContent(run.group())
        .thenCompose(deleted -> runs.replace(seen, run.in(State.FINISHED).dueIn(wait)));
  }

  /** The mark comes first, so that a run which is opened meanwhile never replays half a journal. */
  CompletableFuture<StoreReply<RunRecord>> remove(Stored<RunRecord> seen) {
    RunRecord run = seen.requireValue();
    CompletableFuture<StoreReply<RunRecord>> marking =
        run.state() == State.REMOVING
            ? completedFuture(seen.asOf(0))
            : runs.replace(seen, run.in(State.REMOVING).dueIn(Duration.ZERO));
    return marking.thenCompose(
        marked ->
            marked.written() || run.state() == State.REMOVING
                ? steps
                    .deleteAll(run.group())
                    .thenCompose(
                        deleted -> store.compareAndDelete(Total.key(run.totalId()), Total.REVISION))
                    .thenCompose(deleted -> runs.delete(marked))
                : completedFuture(marked));
  }

  private static Duration within(Duration value, Duration least, Duration most) {
    return value.compareTo(least) < 0 ? least : value.compareTo(most) > 0 ? most : value;
  }
}
