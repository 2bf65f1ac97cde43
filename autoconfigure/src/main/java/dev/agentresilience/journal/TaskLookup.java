package dev.agentresilience.journal;

import dev.agentresilience.journal.key.TaskRef;
import java.util.concurrent.CompletableFuture;

/** Tells how much of a task run's journal is still needed. */
@FunctionalInterface
public interface TaskLookup {

  /** Where a task run stands. */
  enum Status {
    /** It may have another attempt. */
    OPEN,
    /** Only its history and its effects are needed. */
    FINISHED,
    GONE
  }

  CompletableFuture<Status> statusOf(TaskRef task);
}
