package dev.agentresilience.call.spec;

import org.jspecify.annotations.Nullable;

/**
 * What an attempt invokes.
 *
 * @param guardedIn the domain of a fallback that is a tool itself, and so has its own timeouts
 */
public record AttemptTarget(Role role, ReturnStyle style, @Nullable Domain guardedIn) {

  /** Which of a tool's methods it is. */
  public enum Role {
    BODY,
    FALLBACK,
    RECONCILE
  }

  public boolean isBody() {
    return role == Role.BODY;
  }
}
