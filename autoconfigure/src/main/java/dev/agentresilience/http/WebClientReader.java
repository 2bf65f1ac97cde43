package dev.agentresilience.http;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Reads the exceptions of {@code WebClient}. */
public final class WebClientReader implements ExceptionReader {

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    // With a status of 200 it wraps a failure to read the body, which its cause describes.
    if (link instanceof WebClientResponseException error
        && ErrorResponse.isError(error.getStatusCode().value())) {
      return new ErrorResponse(
          error.getStatusCode().value(),
          HeaderMaps.of(error.getHeaders()),
          error.getResponseBodyAsByteArray());
    }
    return null;
  }
}
