package dev.agentresilience.http;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import org.jspecify.annotations.Nullable;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClientResponseException;

/** Reads the exceptions of {@code RestClient} and {@code RestTemplate}. */
public final class RestClientReader implements ExceptionReader {

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (link instanceof RestClientResponseException error
        && ErrorResponse.isError(error.getStatusCode().value())) {
      return new ErrorResponse(
          error.getStatusCode().value(),
          HeaderMaps.of(error.getResponseHeaders()),
          error.getResponseBodyAsByteArray());
    }
    return null;
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    return link instanceof ResourceAccessException ? Failure.temporary() : null;
  }
}
