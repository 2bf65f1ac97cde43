package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** An optional bean that names the tenant, so that tenants never share an effect's record. */
@FunctionalInterface
public interface AgentScope {

  /**
   * The tenant of the calling thread. Null or blank rejects a call that has an effect or needs
   * approval.
   */
  @Nullable String current();

  /**
   * Makes the tenant this thread's until the result is closed. It is called around each attempt of
   * a task's method that was submitted as that tenant, so that the application's own code finds it.
   * Guarded calls have the tenant without this.
   */
  default AutoCloseable open(String scope) {
    return () -> {};
  }

  /**
   * The name of the tenant's entry under {@code agent.resilience.plans}, or null for the limits
   * that all tenants have. It is asked for each attempt that a plan could limit, so it should be
   * quick.
   */
  default @Nullable String planOf(String scope) {
    return null;
  }
}
