package dev.agentresilience.task;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.Stored;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task run as applications and the endpoint see it. */
public record StoredTaskRun(
    String id,
    String task,
    TaskState state,
    int attempts,
    @Nullable String lastError,
    @Nullable String scope,
    @Nullable String payload,
    Instant submittedAt,
    @Nullable Instant dueAt,
    @Nullable Instant since,
    boolean archived,
    List<FailedAttempt> failures,
    @Nullable String output,
    @Nullable Diagnosis modelsGuess,
    @Nullable String cancelledBy,
    @Nullable String undoneBy)
    implements TaskRun {

  static StoredTaskRun of(Stored<TaskRecord> stored) {
    TaskRecord record = stored.requireValue();
    Instant listedAt = Instant.ofEpochMilli(stored.dueAt());
    return new StoredTaskRun(
        record.id,
        record.task,
        record.state,
        record.attempts,
        record.lastError(),
        record.scope,
        record.payload,
        Instant.ofEpochMilli(stored.createdAt()),
        record.state == TaskState.WAITING ? listedAt : null,
        record.state == TaskState.DEAD ? listedAt : null,
        record.archived,
        List.copyOf(record.failures),
        record.output,
        record.modelsGuess,
        record.cancelledBy,
        record.undoneBy);
  }

  /** Stands for the last entry of a page, where only its tenant, id and time are known. */
  public static TaskRun position(@Nullable String scope, String id, Instant since) {
    return new StoredTaskRun(
        id,
        "",
        TaskState.DEAD,
        0,
        null,
        scope,
        null,
        since,
        null,
        since,
        false,
        List.of(),
        null,
        null,
        null,
        null);
  }

  /** Leaves out the payload, the errors and the output, which do not belong in a log. */
  @Override
  public String toString() {
    return "TaskRun[task=%s, id=%s, state=%s, attempts=%d]".formatted(task, id, state, attempts);
  }
}
