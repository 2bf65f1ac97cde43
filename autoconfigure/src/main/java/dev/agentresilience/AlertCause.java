package dev.agentresilience;

/** What an {@link Alert} is about. More values may be added. */
public enum AlertCause {
  /** Attempts of a task have failed, with no success between them. */
  TASK_FAILING,
  /** Runs of a task have given up. */
  DEAD_LETTER,
  /** A domain's breaker is open in at least one process. */
  BREAKER_OPEN,
  /** Effects of a tool may or may not have happened. */
  UNKNOWN_OUTCOME,
  /** Calls of a tool wait for a person's decision. */
  APPROVAL_WAITING,
  /** More than 80% of one of a domain's rate limits is used. */
  QUOTA_HIGH,
  /** This process cannot reach the record store. */
  STORE_UNREACHABLE,
  /** A model of the chain refuses its key, its name or an option. */
  MODEL_UNUSABLE,
  /** 80% of a limit on money is spent, or too much for a call to fit. */
  SPEND_HIGH
}
