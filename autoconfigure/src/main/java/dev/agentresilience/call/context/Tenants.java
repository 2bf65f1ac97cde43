package dev.agentresilience.call.context;

import dev.agentresilience.AgentScope;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Finds the tenant of a call. */
public final class Tenants {
  private static final Log log = LogFactory.getLog(Tenants.class);

  private final @Nullable AgentScope bean;

  Tenants(@Nullable AgentScope bean) {
    this.bean = bean;
  }

  public boolean isRequired() {
    return bean != null;
  }

  /**
   * On a borrowed thread the bean may give a default or a stale tenant, so the carried one wins,
   * unless the application has switched tenants since the work arrived.
   */
  public @Nullable String current(@Nullable CallerContext context) {
    String own = ofThread();
    PropagatedContext carried = context == null ? null : context.propagated();
    if (carried == null || carried.tenant == null) {
      return own;
    }
    return own == null || own.equals(carried.threadsOwnTenant) ? carried.tenant : own;
  }

  /** Has the application make the tenant this thread's. */
  public @Nullable AutoCloseable open(@Nullable String scope) {
    return bean == null || scope == null ? null : bean.open(scope);
  }

  @Nullable String ofThread() {
    try {
      String scope = bean == null ? null : bean.current();
      return StringUtils.hasText(scope) ? scope : null;
    } catch (RuntimeException noTenantHere) {
      // A bean that reads the listener or the security context throws on any other thread.
      log.debug("The AgentScope bean names no tenant on this thread", noTenantHere);
      return null;
    }
  }
}
