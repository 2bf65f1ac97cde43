package dev.agentresilience.test.harness;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows the rules an injected throttle as the response that a server would have sent. */
final class ThrottleReader implements ExceptionReader {

  static final class ThrottledException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ThrottledException() {
      super("429 Too Many Requests (injected by the test)");
    }
  }

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    return link instanceof ThrottledException
        ? new ErrorResponse(429, Map.of("Retry-After", List.of("1")), null)
        : null;
  }

  @Override
  public boolean isOfOneTry(Throwable link) {
    return link instanceof ThrottledException;
  }
}
