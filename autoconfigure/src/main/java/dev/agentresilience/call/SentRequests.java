package dev.agentresilience.call;

import java.net.URI;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** What one attempt has sent, as far as it takes to recognise a request that is sent again. */
public final class SentRequests {
  private static final int MAX_FAILED_REQUESTS = 256;

  private final Map<Long, Integer> failuresInARow = new LinkedHashMap<>();
  private final Set<Write> withKey = new HashSet<>();
  private final Set<Write> failedWithKey = new HashSet<>();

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
