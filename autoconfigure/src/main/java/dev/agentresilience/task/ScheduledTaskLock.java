package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.TaskState;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;

/**
 * Names the run of a scheduled task that started last. Ticks cannot meet, but a replayed or a
 * submitted run could meet one. The turn ends with that run's lease, so nobody gives it back.
 */
record ScheduledTaskLock(int v, String run) {
  private static final int VERSION = 1;

  /** The run must be claimed already, so that whoever comes next finds it running. */
  static boolean take(TaskRecords records, TaskDefinition task, String runId) {
    RecordKey key = new RecordKey("task-turn", task.key);
    Write mine =
        new Write(
            TaskRecords.newRevision(),
            StoredJson.write(new ScheduledTaskLock(VERSION, runId)),
            null,
            null);
    Reply reply = await(records.store.putIfAbsent(key, mine));
    StoredRecord stored = reply.current();
    if (reply.written() || stored == null) {
      return reply.written();
    }
    ScheduledTaskLock last = StoredJson.read(stored.json(), ScheduledTaskLock.class);
    return last != null
        && last.v == VERSION
        && (runId.equals(last.run) || !isRunning(await(records.get(last.run))))
        && await(records.store.compareAndSet(key, stored.revision(), mine)).written();
  }

  private static boolean isRunning(Reply reply) {
    StoredRecord stored = reply.current();
    TaskRecord run = TaskRecords.recordIn(reply);
    return stored != null
        && stored.dueAt() > reply.now()
        && (run == null || run.state == TaskState.RUNNING);
  }
}
