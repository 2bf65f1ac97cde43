package dev.agentresilience.springai.provider;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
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

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (!(link instanceof TransientAiException || link instanceof NonTransientAiException)) {
      return null;
    }
    String message = String.valueOf(link.getMessage());
    Matcher status = STATUS.matcher(message);
    return status.lookingAt()
        ? new ErrorResponse(
            Integer.parseInt(status.group(1)), Map.of(), message.substring(status.end()))
        : null;
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    return link instanceof TransientAiException ? Failure.temporary() : null;
  }
}
