package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The journals of one application's durable runs. */
public final class Journals implements AutoCloseable {

  final Records<RunRecord> runs;
  final StepRecords steps;
  final JournalCleaner cleaner;
  final JournalLimits limits;
  final ValueCodec values;
  final Timekeeper time;
  volatile Function<String, CompletableFuture<Total>> totals;

  public Journals(RecordStore store, JournalLimits limits, ValueCodec values, Timekeeper time) {
    this.limits = limits;
    this.values = values;
    this.time = time;
    runs = new Records<>(store, RunRecord.KIND);
    steps = new StepRecords(store);
    totals = id -> store.get(Total.key(id)).thenApply(reply -> Total.of(reply.current()));
    cleaner = new JournalCleaner(store, runs, steps, limits.retention(), time);
  }

  /** The journal of a run that is no task's. Call it on the run's own thread. */
  public Journal open(@Nullable String tenant, String id) {
    return new Journal(this, tenant, id, null, true);
  }

  /** The journal for one attempt of a task. Call it on the thread that invokes the body. */
  public Journal ofTask(
      @Nullable String tenant, String id, TaskRef task, boolean recordsConversations) {
    return new Journal(this, tenant, id, task, recordsConversations);
  }

  /** As {@link Journal#finish}, from outside an attempt. It creates no journal. */
  public CompletableFuture<?> finishIfAny(
      @Nullable String tenant, String id, TaskRef task, Duration retention) {
    return ifOf(
        task,
        RunRecord.keyOf(tenant, id),
        seen ->
            seen.requireValue().state() == RunRecord.State.OPEN
                ? cleaner.finish(seen, retention)
                : completedFuture(seen));
  }

  /** Deletes the whole journal of a task run, if it has one. */
  public CompletableFuture<?> removeIfAny(@Nullable String tenant, String id, TaskRef task) {
    return ifOf(task, RunRecord.keyOf(tenant, id), cleaner::remove);
  }

  private CompletableFuture<?> ifOf(
      TaskRef task,
      String key,
      Function<StoreReply<RunRecord>, CompletableFuture<StoreReply<RunRecord>>> action) {
    return runs.get(key)
        .thenCompose(
            seen -> {
              RunRecord run = seen.value();
              return run != null && run.task() != null && task.isSameRunAs(run.task())
                  ? action.apply(seen)
                  : completedFuture(seen);
            });
  }

  public void watchTasks(TaskLookup tasks) {
    cleaner.tasks = tasks;
  }

  /** Sets how a run's cost is read, so that it includes what is still being settled. */
  public void readTotalsWith(Function<String, CompletableFuture<Total>> reader) {
    totals = reader;
  }

  public StoredRuns runs(Visibility visibility) {
    return new StoredRuns(this, visibility);
  }

  @Override
  public void close() {
    cleaner.stop();
  }
}
