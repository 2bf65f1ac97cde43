package dev.agentresilience.test.script;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An error response of a provider, which the rules for real responses classify. */
public final class ProviderException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final int status;
  private final @Nullable Duration retryAfter;

  public ProviderException(int status, @Nullable Duration retryAfter) {
    super("The scripted provider answered with status " + status);
    this.status = status;
    this.retryAfter = retryAfter;
  }

  static final class Reader implements ExceptionReader {
    @Override
    public @Nullable ErrorResponse responseIn(Throwable link) {
      if (!(link instanceof ProviderException error)) {
        return null;
      }
      Map<String, List<String>> headers =
          error.retryAfter == null
              ? Map.of()
              : Map.of("retry-after-ms", List.of(String.valueOf(error.retryAfter.toMillis())));
      return new ErrorResponse(error.status, headers, "");
    }
  }
}
