package dev.agentresilience.fleet;

import java.io.IOException;
import java.time.Duration;
import org.springframework.data.redis.core.StringRedisTemplate;

/** What the library is compared with: check a key, run, store the result. */
record Recipe(StringRedisTemplate redis, LedgerClient ledger, Duration lease) {
  private static final String RUNNING = "running";

  String charge(String key) throws IOException {
    if (!redis.opsForValue().setIfAbsent(key, RUNNING, lease)) {
      String stored = redis.opsForValue().get(key);
      if (stored == null || stored.equals(RUNNING)) {
        throw new IllegalStateException("in progress");
      }
      return stored;
    }
    String receipt;
    try {
      receipt = ledger.charge(key);
    } catch (IOException failure) {
      redis.delete(key);
      throw failure;
    }
    redis.opsForValue().set(key, receipt);
    return receipt;
  }
}
