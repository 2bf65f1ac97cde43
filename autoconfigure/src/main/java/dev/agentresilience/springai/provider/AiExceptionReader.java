package dev.agentresilience.springai.provider;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.retry.NonTransientAiException;
import org.springframework.ai.retry.TransientAiException;

/**
 * Reads what Spring AI's models on {@code RestClient} throw. The message has the status and the
 * body, which tell more than the type: a 429 comes as non-transient.
 */
public final class AiExceptionReader implements ExceptionReader {
  private static final Pattern STATUS = Pattern.compile("(?:HTTP )?([45]\\d\\d) - ");

  /** Suppressed in such an exception by its round trip. It shows none of them in a log. */
  static final class ResponseHeaders extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Map<String, List<String>> headers;

    ResponseHeaders(Map<String, List<String>> headers) {
      super("The response's headers", null, false, false);
      this.headers = headers;
    }
  }

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (!(link instanceof TransientAiException || link instanceof NonTransientAiException)) {
      return null;
    }
    String message = String.valueOf(link.getMessage());
    Matcher status = STATUS.matcher(message);
    return status.lookingAt()
        ? new ErrorResponse(
            Integer.parseInt(status.group(1)), headersOf(link), message.substring(status.end()))
        : null;
  }

  private static Map<String, List<String>> headersOf(Throwable failure) {
    for (Throwable suppressed : failure.getSuppressed()) {
      if (suppressed instanceof ResponseHeaders response) {
        return response.headers;
      }
    }
    return Map.of();
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    return link instanceof TransientAiException ? Failure.temporary() : null;
  }
}
