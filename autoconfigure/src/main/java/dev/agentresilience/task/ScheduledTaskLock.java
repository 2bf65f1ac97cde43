package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Versioned;
import dev.agentresilience.task.definition.TaskDefinition;

/**
 * Names the run of a scheduled task that started last. Ticks cannot meet, but a replayed or a
 * submitted task run could meet one. The lock ends with that run's lease, so nobody releases it.
 */
record ScheduledTaskLock(int v, String run) implements Versioned {
  private static final RecordKind<ScheduledTaskLock> KIND =
      RecordKind.of("task-turn", ScheduledTaskLock.class, 1);

  /** The task run must be claimed already, so that whoever comes next finds it running. */
  static boolean take(TaskRecords records, TaskDefinition task, String runId) {
    Records<ScheduledTaskLock> locks = records.ofKind(KIND);
    Content<ScheduledTaskLock> mine = Content.of(new ScheduledTaskLock(1, runId));
    StoreReply<ScheduledTaskLock> reply = await(locks.putIfAbsent(task.key(), mine));
    ScheduledTaskLock last = reply.value();
    return reply.written()
        || (last != null
            && (runId.equals(last.run) || !isRunning(await(records.at(last.run))))
            && await(locks.replace(reply, mine)).written());
  }

  private static boolean isRunning(StoreReply<TaskRecord> reply) {
    TaskRecord run = reply.value();
    return reply.exists() && reply.dueAt() > reply.now() && (run == null || run.mayHaveWorker());
  }
}
