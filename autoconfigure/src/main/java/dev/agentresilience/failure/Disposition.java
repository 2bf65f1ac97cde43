package dev.agentresilience.failure;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.ToolTimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What the library's own exceptions ask of whoever catches them, the strictest first. In a chain of
 * causes the outermost decides: an unknown outcome stays one, whatever led to it.
 */
public enum Disposition {
  /** An effect may have happened, and only evidence can tell. */
  UNKNOWN_OUTCOME,
  /** The same call would end in the same way. */
  NEVER,
  /** The run is out of budget, or its caller was interrupted. */
  STOP_RUN,
  /** It passes with time, but nothing may stand in for the call meanwhile. */
  WAIT,
  /** A person must decide first. */
  APPROVAL,
  /** Capacity is lacking, so time or a fallback can make up for it. */
  NO_CAPACITY,
  /** It is the tool's own failure, which its {@link Verdict} explains. */
  TOOLS_OWN;

  public static Disposition of(Throwable failure) {
    Throwable decisive = decisiveIn(failure);
    return decisive == null ? TOOLS_OWN : ofLink(decisive);
  }

  /** Decides a reason for conversations and chains of models, which switch over the result. */
  public static Disposition of(RejectionReason reason) {
    return switch (reason) {
      case REPEATED, NO_KEY, IN_TRANSACTION, DENIED -> NEVER;
      case RUN_BUDGET, INTERRUPTED, QUESTION_CHANGED, TOO_LARGE -> STOP_RUN;
      case IN_PROGRESS, SHUTTING_DOWN, SPEND_LIMIT -> WAIT;
      case BREAKER_OPEN, BULKHEAD_FULL, QUOTA, COOLDOWN, DEADLINE, PAUSED, STORE_UNAVAILABLE ->
          NO_CAPACITY;
    };
  }

  /** Whether the exception that decides is a rejection for this reason. */
  public static boolean isRejection(Throwable failure, RejectionReason reason) {
    return decisiveIn(failure) instanceof CallRejectedException rejection
        && rejection.reason() == reason;
  }

  /** The exception that decides; null where the failure is the tool's own. */
  public static @Nullable RuntimeException decisiveIn(Throwable failure) {
    return (RuntimeException)
        FailureTree.chainOf(failure).stream()
            // Under a timeout lies the interrupt with which it stopped a nested call.
            .takeWhile(link -> !(link instanceof ToolTimeoutException))
            .filter(link -> ofLink(link) != TOOLS_OWN)
            .findFirst()
            .orElse(null);
  }

  /** Without a look at its causes. */
  static Disposition ofLink(Throwable link) {
    if (link instanceof OutcomeUnknownException) {
      return UNKNOWN_OUTCOME;
    }
    if (link instanceof IdempotencyConflictException
        || link instanceof ResultUnavailableException) {
      return NEVER;
    }
    if (link instanceof CallRejectedException rejection) {
      return of(rejection.reason());
    }
    if (link instanceof ToolInterruptedException) {
      return STOP_RUN;
    }
    return link instanceof ApprovalRequiredException ? APPROVAL : TOOLS_OWN;
  }
}
