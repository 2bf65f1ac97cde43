package dev.agentresilience.turn;

import org.jspecify.annotations.Nullable;

/** Whom a call waits for. The calls of one party keep their order, and parties take turns. */
public record Party(@Nullable String tenant, boolean inTask) {

  /** That of every call in an application with neither tenants nor tasks. */
  public static final Party DEFAULT = new Party(null, false);

  public static Party of(@Nullable String tenant, boolean inTask) {
    return tenant == null && !inTask ? DEFAULT : new Party(tenant, inTask);
  }
}
