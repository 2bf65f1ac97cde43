package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** An optional bean that names the tenant, so that tenants never share an effect's record. */
@FunctionalInterface
public interface AgentScope {

  /** The tenant of the calling thread. Null or blank rejects a call that has an effect. */
  @Nullable String current();
}
