package dev.agentresilience.store.redis;

/** Which keys a Redis may drop when it is full, from the least to the most. */
enum Eviction {
  NONE,
  EXPIRING_KEYS,
  /** The server does not say, and is taken to drop keys that expire. */
  UNKNOWN,
  ANY_KEY;

  /** From what {@code probe.lua} returns. */
  static Eviction of(String policy) {
    if (policy.equals("noeviction")) {
      return NONE;
    }
    if (policy.isEmpty()) {
      return UNKNOWN;
    }
    return policy.startsWith("volatile-") ? EXPIRING_KEYS : ANY_KEY;
  }
}
