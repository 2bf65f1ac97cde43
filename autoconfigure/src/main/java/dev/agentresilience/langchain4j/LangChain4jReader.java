package dev.agentresilience.langchain4j;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.exception.RateLimitException;
import dev.langchain4j.exception.RetriableException;
import dev.langchain4j.exception.UnresolvedModelServerException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads LangChain4j's exceptions. They keep a response's status and body, but not its headers. */
public final class LangChain4jReader implements ExceptionReader {

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    return link instanceof HttpException error
        ? new ErrorResponse(error.statusCode(), Map.of(), error.getMessage())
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
