package dev.agentresilience.model;

import dev.agentresilience.TransientToolException;
import dev.agentresilience.failure.Causes;
import java.util.Arrays;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Tells an answer from a response with the status 200 that holds none, which is the provider's
 * fault. It runs inside the attempt, so that the fault is retried, counted and never recorded.
 *
 * @param maySayNothing whether the request lets a model stop at once: it ends with a tool's result,
 *     or has stop sequences
 */
public record AnswerCheck(boolean maySayNothing) {
  /** Gateways', DeepSeek's, Gemini's and Bedrock's words for an answer that has failed. */
  private static final Set<String> FAILED =
      Set.of(
          "error",
          "network_error",
          "insufficient_system_resource",
          "malformed_function_call",
          "malformed_response",
          "unexpected_tool_call",
          "malformed_tool_use",
          "malformed_model_output");

  private static final Set<String> STOPPED = Set.of("stop", "end_turn");
  private static final Set<String> CALLED = Set.of("tool_calls", "tool_use", "tool_execution");

  /** What the clients throw for a body that is not their protocol's. */
  private static final Pattern UNREADABLE =
      Pattern.compile(
          "com\\.(?:openai|anthropic)\\.errors\\.\\w+InvalidDataException"
              + "|org\\.springframework\\.[\\w.]+\\.(?:UnknownContentType|HttpMessageNotReadable"
              + "|Decoding|UnsupportedMediaType)Exception");

  /** Where Spring AI's models take the parts of a body for granted. */
  private static final Pattern READS_A_BODY =
      Pattern.compile("org\\.springframework\\.ai\\..*(?:internal(?:Call|Stream).*|Api#chat)");

  /**
   * What an AI library has made of a response.
   *
   * @param hasContent whether it has text, a refusal, media or a tool call
   */
  public record Answer(boolean hasContent, @Nullable String finishReason, long outputTokens) {}

  /** Throws unless it is an answer. One that is empty for a reason, such as a filter, is. */
  public void require(Answer answer, @Nullable ResponseEnds response) {
    String reason = normalised(answer.finishReason());
    if (response != null && (reason.isEmpty() || reason.equals("other"))) {
      reason = normalised(Objects.requireNonNullElse(response.finishReason(), reason));
    }
    boolean isSilentByChoice =
        maySayNothing
            || answer.outputTokens() > 0
            || (response != null && response.outputTokens() > 0);
    boolean isEmpty =
        !answer.hasContent()
            && (reason.isEmpty()
                || CALLED.contains(reason)
                || (STOPPED.contains(reason) && !isSilentByChoice));
    requireNoFailure(reason, response);
    // LangChain4j reads past an error chunk.
    if (isEmpty || (reason.isEmpty() && response != null && response.error() != null)) {
      throw errorOr("The model's response holds no answer", null, response);
    }
  }

  /** Throws if the reason says that the answer has failed, whatever came before it. */
  public static void requireNoFailure(@Nullable String reason, @Nullable ResponseEnds response) {
    if (FAILED.contains(normalised(reason))) {
      throw errorOr(
          "The model's answer ended with the finish reason \"" + normalised(reason) + "\"",
          null,
          response);
    }
  }

  /** The failure of a stream that has ended without its protocol's last events. */
  public static RuntimeException cutShort(@Nullable ResponseEnds response) {
    return errorOr("The model's stream ended before its answer did", null, response);
  }

  /**
   * The failure to report for what a client has thrown: the same, unless it could not read a 200.
   */
  public static Throwable failureFor(Throwable thrown, @Nullable ResponseEnds response) {
    return Causes.of(thrown).anyMatch(AnswerCheck::isOfReading)
        ? unreadable(thrown, response)
        : thrown;
  }

  private static boolean isOfReading(Throwable link) {
    if (link instanceof NullPointerException || link instanceof NoSuchElementException) {
      return Arrays.stream(link.getStackTrace())
          .filter(frame -> !frame.getClassName().startsWith("java."))
          .limit(1)
          .map(frame -> frame.getClassName() + "#" + frame.getMethodName())
          .anyMatch(READS_A_BODY.asMatchPredicate());
    }
    return UNREADABLE.matcher(link.getClass().getName()).matches()
        || (link.getClass().getSimpleName().equals("GenAiIOException")
            && String.valueOf(link.getMessage()).startsWith("Failed to parse the JSON"));
  }

  /** The failure of a client that could not read a response with the status 200. */
  public static RuntimeException unreadable(Throwable thrown, @Nullable ResponseEnds response) {
    return errorOr("The model's response could not be read", thrown, response);
  }

  private static RuntimeException errorOr(
      String message, @Nullable Throwable cause, @Nullable ResponseEnds response) {
    JsonNode error = response == null ? null : response.error();
    return error == null
        ? new TransientToolException(message, cause)
        : new ProviderErrorException("{\"error\":" + error + "}");
  }

  private static String normalised(@Nullable String reason) {
    return Objects.toString(reason, "").strip().toLowerCase(Locale.ROOT);
  }
}
