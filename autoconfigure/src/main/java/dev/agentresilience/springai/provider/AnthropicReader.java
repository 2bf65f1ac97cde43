package dev.agentresilience.springai.provider;

import com.anthropic.core.JsonValue;
import com.anthropic.errors.AnthropicIoException;
import com.anthropic.errors.AnthropicRetryableException;
import com.anthropic.errors.AnthropicServiceException;
import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the exceptions of Anthropic's SDK, an error inside a stream among them. */
public final class AnthropicReader implements ExceptionReader {

  /** What the SDK throws for a connection that failed. */
  static RuntimeException ioFailure(IOException failure) {
    return new AnthropicIoException("Request failed", failure);
  }

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (!(link instanceof AnthropicServiceException error)) {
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
    return link instanceof AnthropicIoException || link instanceof AnthropicRetryableException
        ? Failure.temporary()
        : null;
  }
}
