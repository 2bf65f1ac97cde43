package dev.agentresilience.springai;

import com.openai.core.JsonValue;
import com.openai.errors.OpenAIIoException;
import com.openai.errors.OpenAIRetryableException;
import com.openai.errors.OpenAIServiceException;
import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the exceptions of OpenAI's SDK, an error inside a stream among them. */
public final class OpenAiReader implements ExceptionReader {

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (!(link instanceof OpenAIServiceException error)) {
      return null;
    }
    Map<String, List<String>> headers =
        ShouldRetry.restore(error.headers().names(), error.headers()::values);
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
