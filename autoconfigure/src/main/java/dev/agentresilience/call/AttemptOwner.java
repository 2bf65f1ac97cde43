package dev.agentresilience.call;

import org.jspecify.annotations.Nullable;

/** Whoever started an attempt, and decides what follows it. */
interface AttemptOwner {
  /** The last word before the body starts. */
  Step admitted(Attempt attempt);

  Step succeeded(@Nullable Object value);

  Step failed(AttemptFailure failure);

  /** Whether nobody wants the result any more. */
  boolean isStopped();

  /** Whether a blocked caller's thread is there to run the body. */
  boolean holdsThread();
}
