package dev.agentresilience.springai.provider;

import com.openai.core.JsonValue;
import com.openai.errors.OpenAIIoException;
import com.openai.errors.OpenAIRetryableException;
import com.openai.errors.OpenAIServiceException;
import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.PropertyAccessorFactory;

/** Reads the exceptions of OpenAI's SDK, an error inside a stream among them. */
public final class OpenAiReader implements ExceptionReader {
  private static final String FAILED_RESPONSE =
      "org.springframework.ai.openai.responses.OpenAiResponsesException";

  /** What the SDK throws for a connection that failed. */
  static RuntimeException ioFailure(IOException failure) {
    return new OpenAIIoException("Request failed", failure);
  }

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (link.getClass().getName().equals(FAILED_RESPONSE)) {
      // Like an error inside a stream, it comes under the status 200.
      Object code = PropertyAccessorFactory.forBeanPropertyAccess(link).getPropertyValue("code");
      return new ErrorResponse(
          200,
          Map.of(),
          Map.of("code", String.valueOf(code), "message", String.valueOf(link.getMessage())));
    }
    if (!(link instanceof OpenAIServiceException error)) {
      return null;
    }
    Map<String, List<String>> headers =
        ShouldRetryHeader.restore(error.headers().names(), error.headers()::values);
    JsonValue body = error.body();
    return new ErrorResponse(
        error.statusCode(), headers, body.isMissing() ? null : body.convert(Object.class));
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    return link instanceof OpenAIIoException || link instanceof OpenAIRetryableException
        ? Failure.temporary()
        : null;
  }
}
