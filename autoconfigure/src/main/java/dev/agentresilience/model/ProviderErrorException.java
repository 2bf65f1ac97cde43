package dev.agentresilience.model;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.net.HttpURLConnection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A model has answered with the status 200 and an error, which is judged by its own code. */
public final class ProviderErrorException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String error;

  ProviderErrorException(String error) {
    super("The model answered with an error: " + error);
    this.error = error;
  }

  /** Gives the error to the rules for responses. */
  public static final class Reader implements ExceptionReader {
    @Override
    public @Nullable ErrorResponse responseIn(Throwable link) {
      return link instanceof ProviderErrorException own
          ? new ErrorResponse(HttpURLConnection.HTTP_OK, Map.of(), own.error)
          : null;
    }
  }
}
