package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import org.jspecify.annotations.Nullable;

/** Knows the exceptions of one optional library. It is shown each link of a cause chain alone. */
public interface ExceptionReader {

  /** The error response that the exception carries, or null. */
  default @Nullable ErrorResponse responseIn(Throwable link) {
    return null;
  }

  /** What the server said, in a protocol that has no HTTP status, or null. No cause adds to it. */
  default @Nullable Verdict verdictOn(Throwable link) {
    return null;
  }

  /** What the exception's type means, or null. A recognised cause of it takes precedence. */
  default @Nullable Failure failureOf(Throwable link) {
    return null;
  }

  /** Whether it is known to stand for a single try, and not for the last of several. */
  default boolean isOfOneTry(Throwable link) {
    return false;
  }
}
