package dev.agentresilience.sample.world;

import org.jspecify.annotations.Nullable;

/** A service's answer, with the value that becomes its JSON body. */
record Reply(int status, Object body) {
  static final Reply NOT_FOUND = new Reply(404, "not found");
  static final Reply TOO_MANY = new Reply(429, "too many requests");
  static final Reply DOWN = new Reply(503, "down");

  static Reply of(@Nullable Object found) {
    return found == null ? NOT_FOUND : new Reply(200, found);
  }
}
