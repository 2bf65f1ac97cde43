package dev.agentresilience.langchain4j;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.langchain4j.http.ResponseHeaders;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.exception.RateLimitException;
import dev.langchain4j.exception.RetriableException;
import dev.langchain4j.exception.UnresolvedModelServerException;
import java.net.HttpURLConnection;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads LangChain4j's exceptions. */
public final class LangChain4jReader implements ExceptionReader {
  /** By name, because Anthropic's module is optional. */
  private static final String ANTHROPIC_STREAM_ERROR =
      "dev.langchain4j.model.anthropic.internal.api.AnthropicStreamingException";

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (link.getClass().getName().equals(ANTHROPIC_STREAM_ERROR)) {
      Object type =
          ReflectionUtils.invokeMethod(ClassUtils.getMethod(link.getClass(), "type"), link);
      return new ErrorResponse(
          HttpURLConnection.HTTP_OK,
          Map.of(),
          Map.of("error", Map.of("type", "" + type, "message", "" + link.getMessage())));
    }
    return link instanceof HttpException error
        ? new ErrorResponse(error.statusCode(), ResponseHeaders.of(error), error.getMessage())
        : null;
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    if (link instanceof RateLimitException) {
      return Failure.throttled(null);
    }
    return link instanceof RetriableException || link instanceof UnresolvedModelServerException
        ? Failure.temporary()
        : null;
  }
}
