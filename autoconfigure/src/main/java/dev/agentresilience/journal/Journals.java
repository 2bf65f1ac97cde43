package dev.agentresilience.journal;

import dev.agentresilience.Runs;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import org.jspecify.annotations.Nullable;

/** The journals of one application's durable runs. */
public final class Journals implements AutoCloseable {

  final Records<RunRecord> runs;
  final StepRecords steps;
  final StepContents contents = new StepContents();
  final JournalCleaner cleaner;
  final JournalLimits limits;
  final ValueCodec values;
  final Timekeeper time;

  public Journals(RecordStore store, JournalLimits limits, ValueCodec values, Timekeeper time) {
    this.limits = limits;
    this.values = values;
    this.time = time;
    runs = new Records<>(store, RunRecord.KIND);
    steps = new StepRecords(store);
    cleaner = new JournalCleaner(runs, steps, limits.retention(), time);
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

  public void watchTasks(TaskLookup tasks) {
    cleaner.tasks = tasks;
  }

  public Runs runs(Visibility visibility) {
    return new StoredRuns(this, visibility);
  }

  @Override
  public void close() {
    cleaner.stop();
  }
}
