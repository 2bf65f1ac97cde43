package dev.agentresilience.store;

import org.jspecify.annotations.Nullable;

/** What the lists of outcomes, approvals and tasks have in common. */
public final class Pages {
  /** The most records on one page. */
  public static final int MOST = 1_000;

  private Pages() {}

  /** Refuses a user's limit that no page can have. */
  public static void checkLimit(int limit) {
    if (limit < 1 || limit > MOST) {
      throw new IllegalArgumentException("The limit must be from 1 to 1,000, not " + limit);
    }
  }

  /** The group under which a tenant's records are listed, or null without a tenant. */
  public static @Nullable String groupOf(@Nullable String scope) {
    return scope == null ? null : Digests.id(scope);
  }
}
