package dev.agentresilience.agent;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.validation.method.MethodValidationException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.ValueInstantiationException;

/**
 * Describes a failed tool call to a model, in at most 200 characters. No text of an exception goes
 * into it: no filter could tell a secret from the rest. Only a refusal was written for the model.
 */
final class ModelErrorMessage {
  private static final int MOST_IN_NAME = 64;
  private static final int MOST_IN_CAUSE = 40;

  private static final String NOT_RUN = "did not run: ";
  private static final String FIX = "Fix the arguments and call it again.";
  private static final String STOP = "Do not call it again.";
  private static final String DO_NOT_REPEAT = "Do not repeat this call.";

  private static final String IF_HARMLESS =
      "It may have taken effect; try again later only if that is harmless.";
  private static final Set<Integer> BAD_REQUESTS = Set.of(400, 413, 422);

  /** Bean Validation is optional, so its exception is known by name. */
  private static final String INVALID = "jakarta.validation.ConstraintViolationException";

  private static final List<Class<?>> BAD_ARGUMENTS =
      List.of(
          IllegalArgumentException.class,
          MethodValidationException.class,
          StreamReadException.class,
          MismatchedInputException.class,
          ValueInstantiationException.class);

  private ModelErrorMessage() {}

  /**
   * The message.
   *
   * @param status of the HTTP response that the failure carries, or 0
   * @param mayHaveActed whether the tool was invoked and got as far as the failure, with nothing to
   *     keep a repeat from doing harm
   */
  static String of(
      String tool, Throwable failure, Verdict verdict, int status, boolean mayHaveActed) {
    if (failure instanceof UnknownToolCall.UnknownToolException) {
      return about(
          tool, "does not exist. Call only the tools that you were given, by their exact names.");
    }
    if (failure instanceof IncompleteCallException incomplete) {
      return about(tool, NOT_RUN + ofIncomplete(incomplete));
    }
    Throwable decisive = Disposition.decisiveIn(failure);
    String own =
        decisive == null ? null : mayHaveActed ? ofCallInside(decisive) : ofDecisive(decisive);
    return about(tool, own != null ? own : ofToolsOwn(failure, verdict, status, mayHaveActed));
  }

  /** Null unless a refusal is what the tool ended with. */
  static @Nullable String refusalIn(Throwable failure) {
    return Causes.of(failure)
        .filter(AgentToolException.class::isInstance)
        .findFirst()
        .filter(ToolRefusedException.class::isInstance)
        .map(Throwable::getMessage)
        .filter(StringUtils::hasText)
        .orElse(null);
  }

  /** For chat memory, which needs a result for a call that came after the conversation's end. */
  static String ofLeftOut(String tool) {
    return about(tool, NOT_RUN + "another call failed first. Call it again if it is still needed.");
  }

  static String ofBadArguments(String tool) {
    return about(tool, NOT_RUN + "its arguments do not fit its schema. " + FIX);
  }

  private static String about(String tool, String what) {
    return "Tool " + sanitized(tool, MOST_IN_NAME) + " " + what;
  }

  private static String ofIncomplete(IncompleteCallException call) {
    return call.missing == null
        ? "the token limit cut the call off. Send it again in full, and shorter if you can."
        : "it lacks the required argument " + sanitized(call.missing, MOST_IN_CAUSE) + ". " + FIX;
  }

  /** The tool was invoked, and got as far as a call inside it that ended in this way. */
  private static @Nullable String ofCallInside(Throwable own) {
    String cause =
        own instanceof CallRejectedException rejection
            ? rejection.reason().name()
            : sanitized(own.getClass().getSimpleName(), MOST_IN_CAUSE);
    return switch (Disposition.of(own)) {
      case UNKNOWN_OUTCOME -> ofDecisive(own);
      case NEVER, STOP_RUN -> "failed (" + cause + "). It may have taken effect. " + DO_NOT_REPEAT;
      case APPROVAL ->
          "may have taken effect in part, and waits for a person's approval. Do not repeat it or work around it; say that it is pending.";
      case WAIT, NO_CAPACITY, TOOLS_OWN -> "failed (" + cause + "). " + IF_HARMLESS;
    };
  }

  private static @Nullable String ofDecisive(Throwable own) {
    if (own instanceof CallRejectedException rejection) {
      return ofRejection(rejection);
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

  private static String ofRejection(CallRejectedException rejection) {
    return switch (rejection.reason()) {
      case NO_KEY -> NOT_RUN + "a value that identifies the call is missing or blank. " + FIX;
      case REPEATED -> NOT_RUN + "the same call keeps failing. " + DO_NOT_REPEAT;
      case DENIED -> NOT_RUN + "a person refused it. " + DO_NOT_REPEAT;
      case QUESTION_CHANGED, TOO_LARGE -> NOT_RUN + "this task cannot go on. " + STOP;
      case RUN_BUDGET -> NOT_RUN + "this task has used up its budget. " + STOP;
      case IN_TRANSACTION -> NOT_RUN + "it cannot be used here. " + STOP;
      case IN_PROGRESS -> forNow("the same call is still running", rejection);
      case QUOTA, COOLDOWN -> forNow("its rate limit is reached", rejection);
      case SPEND_LIMIT -> forNow("a limit on spending is reached", rejection);
      case DEADLINE -> forNow("there was no time left", rejection);
      case BREAKER_OPEN, BULKHEAD_FULL, STORE_UNAVAILABLE, PAUSED, SHUTTING_DOWN, INTERRUPTED ->
          forNow("it is unavailable for now", rejection);
    };
  }

  private static String forNow(String why, CallRejectedException rejection) {
    return NOT_RUN + why + ". " + later(rejection.retryAfter());
  }

  private static String ofToolsOwn(
      Throwable failure, Verdict verdict, int status, boolean mayHaveActed) {
    String what =
        failure instanceof ToolTimeoutException
            ? "timed out. "
            : "failed (" + sanitized(verdict.cause(), MOST_IN_CAUSE) + "). ";
    if (verdict.kind() == Failure.Kind.EXHAUSTED) {
      return what + "Its quota is used up. " + STOP;
    }
    if (verdict.kind() == Failure.Kind.PERMANENT) {
      return what
          + (isAboutArguments(failure, status) ? FIX : "Do not repeat it with the same arguments.");
    }
    // That one request was not applied says nothing of what the tool did before it.
    return what + (mayHaveActed ? IF_HARMLESS : later(Optional.ofNullable(verdict.serverWait())));
  }

  private static boolean isAboutArguments(Throwable failure, int status) {
    return BAD_REQUESTS.contains(status)
        || Causes.of(failure)
            .anyMatch(
                cause ->
                    cause.getClass().getName().equals(INVALID)
                        || BAD_ARGUMENTS.stream().anyMatch(type -> type.isInstance(cause)));
  }

  private static String later(Optional<Duration> wait) {
    return wait.map(span -> span.toSeconds() + (span.toNanosPart() > 0 ? 1 : 0))
        .filter(seconds -> seconds > 0)
        .map(seconds -> "Try again later, in " + seconds + " s at the earliest.")
        .orElse("Try again later.");
  }

  /** A name may come from an MCP server. */
  private static String sanitized(String name, int most) {
    return name.substring(0, Math.min(most, name.length())).replaceAll("[^\\w .-]", "_");
  }
}
