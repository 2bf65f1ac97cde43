package dev.agentresilience.tool;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.failure.FailureTree;
import dev.agentresilience.failure.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.ValueInstantiationException;

/**
 * Words a failed tool call for a model, in at most 200 characters. No text of an exception goes
 * into it: no filter could tell a secret from the rest.
 */
final class FailureLine {
  private static final int MOST_IN_NAME = 64;
  private static final int MOST_IN_CAUSE = 40;

  private static final String NOT_RUN = "did not run: ";
  private static final String FIX = "Fix the arguments and call it again.";
  private static final String STOP = "Do not call it again.";
  private static final String DO_NOT_REPEAT = "Do not repeat this call.";

  private static final String IF_HARMLESS =
      "It may have taken effect; try again later only if that is harmless.";
  private static final Set<String> BAD_REQUESTS =
      Set.of(
          "HTTP 400",
          "HTTP 413",
          "HTTP 422",
          "ConstraintViolationException",
          "MethodValidationException");

  private static final List<Class<?>> BAD_ARGUMENTS =
      List.of(
          IllegalArgumentException.class,
          StreamReadException.class,
          MismatchedInputException.class,
          ValueInstantiationException.class);

  private FailureLine() {}

  /**
   * The line.
   *
   * @param guarded whether something keeps a repeat from doing harm
   */
  static String of(String tool, Throwable failure, Verdict verdict, boolean guarded) {
    return about(
        tool,
        causesOf(failure)
            .filter(AgentToolException.class::isInstance)
            .findFirst()
            .map(own -> ofOurOwn(own, guarded))
            .orElseGet(() -> ofToolsOwn(failure, verdict, guarded)));
  }

  static String ofBadArguments(String tool) {
    return about(tool, NOT_RUN + "its arguments do not fit its schema. " + FIX);
  }

  private static String about(String tool, String what) {
    return "Tool " + plain(tool, MOST_IN_NAME) + " " + what;
  }

  private static @Nullable String ofOurOwn(Throwable own, boolean guarded) {
    if (own instanceof CallRejectedException rejection) {
      return ofRejection(rejection, guarded);
    }
    if (own instanceof ApprovalRequiredException) {
      return NOT_RUN
          + "it waits for a person's approval. Do not repeat it or work around it; say that approval is pending.";
    }
    if (own instanceof OutcomeUnknownException) {
      return "may or may not have taken effect. Do not repeat it or work around it; say that the outcome is unknown.";
    }
    if (own instanceof IdempotencyConflictException) {
      return NOT_RUN
          + "it was already called for the same item with other arguments. "
          + DO_NOT_REPEAT;
    }
    return own instanceof ResultUnavailableException
        ? "has already taken effect, but its result is not available. " + DO_NOT_REPEAT
        : null;
  }

  private static String ofRejection(CallRejectedException rejection, boolean guarded) {
    return switch (rejection.reason()) {
      case NO_KEY -> NOT_RUN + "a value that identifies the call is missing or blank. " + FIX;
      case REPEATED -> NOT_RUN + "the same call keeps failing. " + DO_NOT_REPEAT;
      case DENIED -> NOT_RUN + "a person refused it. " + DO_NOT_REPEAT;
      case RUN_BUDGET -> NOT_RUN + "this task has used up its budget. " + STOP;
      case IN_TRANSACTION -> NOT_RUN + "it cannot be used here. " + STOP;
      case IN_PROGRESS -> forNow("the same call is still running", rejection, guarded);
      case QUOTA, COOLDOWN -> forNow("its rate limit is reached", rejection, guarded);
      case DEADLINE -> forNow("there was no time left", rejection, guarded);
      default -> forNow("it is unavailable for now", rejection, guarded);
    };
  }

  /** With no guard of its own, the tool did run, up to a call inside it that was rejected. */
  private static String forNow(String why, CallRejectedException rejection, boolean guarded) {
    return guarded
        ? NOT_RUN + why + ". " + later(rejection.retryAfter())
        : "failed (" + rejection.reason() + "). " + IF_HARMLESS;
  }

  private static String ofToolsOwn(Throwable failure, Verdict verdict, boolean guarded) {
    String what =
        failure instanceof ToolTimeoutException
            ? "timed out. "
            : "failed (" + plain(verdict.cause(), MOST_IN_CAUSE) + "). ";
    if (verdict.kind() == Failure.Kind.EXHAUSTED) {
      return what + "Its quota is used up. " + STOP;
    }
    if (verdict.kind() == Failure.Kind.PERMANENT) {
      return what
          + (isAboutArguments(failure, verdict)
              ? FIX
              : "Do not repeat it with the same arguments.");
    }
    return what
        + (guarded || verdict.notApplied()
            ? later(Optional.ofNullable(verdict.serverWait()))
            : IF_HARMLESS);
  }

  private static boolean isAboutArguments(Throwable failure, Verdict verdict) {
    return BAD_REQUESTS.contains(verdict.cause())
        || causesOf(failure)
            .anyMatch(cause -> BAD_ARGUMENTS.stream().anyMatch(type -> type.isInstance(cause)));
  }

  private static String later(Optional<Duration> wait) {
    return wait.map(span -> span.toSeconds() + (span.toNanosPart() > 0 ? 1 : 0))
        .filter(seconds -> seconds > 0)
        .map(seconds -> "Try again later, in " + seconds + " s at the earliest.")
        .orElse("Try again later.");
  }

  private static Stream<Throwable> causesOf(Throwable failure) {
    return FailureTree.chainOf(failure).stream();
  }

  /** A name may come from an MCP server. */
  private static String plain(String name, int most) {
    return name.substring(0, Math.min(most, name.length())).replaceAll("[^\\w .-]", "_");
  }
}
