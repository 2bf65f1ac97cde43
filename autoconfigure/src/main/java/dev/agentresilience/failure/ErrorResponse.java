package dev.agentresilience.failure;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP error, whichever client received it.
 *
 * @param status below 400 for an error that came inside a stream, after the status was sent
 * @param headers under names of any case
 * @param body text, bytes or decoded JSON; any other type, such as a stream, is left unread
 */
public record ErrorResponse(int status, Map<String, List<String>> headers, @Nullable Object body) {

  public static boolean isError(int status) {
    return status >= 400;
  }

  /**
   * Whether the status shows that the server did not act. A 408 or 499 may cut off a request that
   * has begun, and a 409 may be about an earlier one.
   */
  public static boolean isRefusal(int status) {
    return isError(status) && status < 500 && status != 408 && status != 409 && status != 499;
  }

  /** Leaves out the headers and the body, which may hold secrets. */
  @Override
  public String toString() {
    return "HTTP " + status;
  }
}
