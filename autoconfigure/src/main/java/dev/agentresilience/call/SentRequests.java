package dev.agentresilience.call;

import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.failure.ErrorResponse;
import java.net.URI;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What one attempt has sent, as far as it takes to recognise a request that is sent again. */
public final class SentRequests {
  private static final int MAX_FAILED_REQUESTS = 256;

  private final Map<Long, Integer> failuresInARow = new LinkedHashMap<>();
  private final Set<Write> withKey = new HashSet<>();
  private final Set<Write> failedWithKey = new HashSet<>();
  private int lastStatus;
  private Map<String, List<String>> lastErrorHeaders = Map.of();

  /** Outside an attempt, one that nobody else sees. */
  public static SentRequests ofThisAttempt() {
    Attempt attempt = Attempt.in(CallerContext.onThisThread());
    return attempt == null ? new SentRequests() : attempt.activity().sent();
  }

  /** Keeps an error's headers, for a library that leaves them out of its exception. */
  public synchronized void answered(int status, Supplier<Map<String, List<String>>> headers) {
    lastStatus = status;
    lastErrorHeaders = ErrorResponse.isError(status) ? headers.get() : Map.of();
  }

  /** Empty unless the last response was an error with this status. */
  public synchronized Map<String, List<String>> headersOfLast(int status) {
    return status == lastStatus ? lastErrorHeaders : Map.of();
  }

  /** Notes how a request ended, and says how often it had failed in a row before. */
  public synchronized int ended(long fingerprint, boolean failed) {
    int before = Objects.requireNonNullElse(failuresInARow.remove(fingerprint), 0);
    if (failed) {
      failuresInARow.put(fingerprint, before + 1);
      if (failuresInARow.size() > MAX_FAILED_REQUESTS) {
        failuresInARow.remove(failuresInARow.keySet().iterator().next());
      }
    }
    return before;
  }

  /**
   * Lets a write carry the attempt's idempotency key, unless its server may know that key from
   * another write. One that has failed may be sent again.
   */
  public synchronized boolean takeKey(String method, URI uri) {
    Write write = new Write(method, uri);
    return Stream.concat(
                withKey.stream(), failedWithKey.stream().filter(other -> !other.equals(write)))
            .noneMatch(write::hasServerOf)
        && withKey.add(write);
  }

  /**
   * Notes that a write with the key did not succeed.
   *
   * @param harmless whether it is proven to have changed nothing
   */
  public synchronized void failedWithKey(String method, URI uri, boolean harmless) {
    Write write = new Write(method, uri);
    withKey.remove(write);
    if (!harmless) {
      failedWithKey.add(write);
    }
  }

  private record Write(String method, URI uri) {
    boolean hasServerOf(Write other) {
      return Objects.equals(uri.getAuthority(), other.uri.getAuthority());
    }
  }
}
