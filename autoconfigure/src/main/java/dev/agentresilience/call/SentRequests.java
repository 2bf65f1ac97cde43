package dev.agentresilience.call;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one attempt has sent, as far as it takes to recognise a request that is sent again. */
final class SentRequests {
  private static final int MAX_FAILED_REQUESTS = 256;

  private final Map<Long, Integer> failuresInARow = new LinkedHashMap<>();
  private @Nullable Long firstWithKey;

  /** Notes how a request ended, and says how often it had failed in a row before. */
  synchronized int ended(long fingerprint, boolean failed) {
    int before = Objects.requireNonNullElse(failuresInARow.remove(fingerprint), 0);
    if (failed) {
      failuresInARow.put(fingerprint, before + 1);
      if (failuresInARow.size() > MAX_FAILED_REQUESTS) {
        failuresInARow.remove(failuresInARow.keySet().iterator().next());
      }
    }
    return before;
  }

  /** Notes a write that carried the attempt's key, and says whether a different one did before. */
  synchronized boolean sharesKey(long fingerprint) {
    if (firstWithKey == null) {
      firstWithKey = fingerprint;
    }
    return firstWithKey != fingerprint;
  }
}
