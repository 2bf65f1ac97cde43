package dev.agentresilience.call;

import org.jspecify.annotations.Nullable;

/**
 * What an attempt runs.
 *
 * @param index which fallback
 * @param guardedIn the domain of a fallback that is a tool itself, and so has its own timeouts
 */
record AttemptTarget(Role role, ReturnStyle style, int index, @Nullable Domain guardedIn) {
  enum Role {
    BODY,
    FALLBACK,
    RECONCILE
  }

  boolean isBody() {
    return role == Role.BODY;
  }
}
