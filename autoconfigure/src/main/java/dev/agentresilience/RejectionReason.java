package dev.agentresilience;

/** Why a tool's body did not run. Later versions may add values. */
public enum RejectionReason {
  /** The domain's breaker is open, or its one probe is under way. */
  BREAKER_OPEN,
  /**
   * The bulkhead's queue is full, or no permit came within {@code bulkhead.max-wait}, or the store
   * has more new effects than it can take in time.
   */
  BULKHEAD_FULL,
  /** The rate limit has no room in time, or the request can never fit it. */
  QUOTA,
  /** A server asked for a pause that ends too late. */
  COOLDOWN,
  /** The time of the call, or of the call around it, has run out. */
  DEADLINE,
  /** The run has used up its calls, its tokens, its time or its money. */
  RUN_BUDGET,
  /** The same call has already failed {@code run.max-repeats} times in this run. */
  REPEATED,
  /**
   * An effect or an approval lacks its key or its tenant, or has an argument that is not plain
   * data.
   */
  NO_KEY,
  /** Another call with the same key was still running at the deadline. */
  IN_PROGRESS,
  /** An effect would have joined its caller's transaction. */
  IN_TRANSACTION,
  /**
   * The record store could not be reached, is full or could lose the record, or an encryption key
   * is missing.
   */
  STORE_UNAVAILABLE,
  /** A person refused the call. */
  DENIED,
  /** An operator has paused the domain. */
  PAUSED,
  /** The application is shutting down. */
  SHUTTING_DOWN,
  /** The calling thread was interrupted before the body started. Its flag is still set. */
  INTERRUPTED,

  /** A changed question has left behind a conversation on which an effect or an approval rests. */
  QUESTION_CHANGED,

  /** A step of a durable run, or the whole run, is past the limit of what is recorded. */
  TOO_LARGE,
  /** A limit on money has no room for the call, or its model has no price. */
  SPEND_LIMIT
}
