package dev.agentresilience;

/** Where a task's run stands. Later versions may add values. */
public enum TaskState {
  /** For a worker, for the end of its backoff, or for its domain to recover. */
  WAITING,
  RUNNING,
  /** Until a person decides, or the request expires. */
  NEEDS_APPROVAL,
  DONE,
  /** It will not be tried again unless it is replayed. */
  DEAD,
  /** It starts no further call, and never starts again. */
  CANCELLED,
  /** Its effects have been undone, as far as their tools have an undo. */
  UNDONE
}
