package dev.agentresilience.call.context;

import dev.agentresilience.AgentScope;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.run.Run;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Finds the tenant of a call. */
public final class Tenants {
  private static final Log log = LogFactory.getLog(Tenants.class);

  /** Stands for the tenant where the bean has failed. No tenant's name is blank. */
  private static final String UNKNOWN = "";

  private final @Nullable AgentScope bean;

  Tenants(@Nullable AgentScope bean) {
    this.bean = bean;
  }

  public boolean isRequired() {
    return bean != null;
  }

  /** Null also where the bean fails. */
  public @Nullable String current(@Nullable CallerContext context) {
    return known(find(context));
  }

  /**
   * The tenant whose things a caller may see and change, or null for all. A caller for which the
   * bean fails may be any tenant, unless it is a task, whose tenant is stored.
   */
  public @Nullable String visibleTo(@Nullable CallerContext context) {
    String tenant = find(context);
    Run run = context == null ? null : context.run();
    if (UNKNOWN.equals(tenant) && bean != null && (run == null || run.task() == null)) {
      // Its own exception says best what the caller lacks.
      bean.current();
      throw new IllegalStateException("The AgentScope bean failed where this work was started");
    }
    return known(tenant);
  }

  static @Nullable String known(@Nullable String found) {
    return UNKNOWN.equals(found) ? null : found;
  }

  /**
   * On a borrowed thread the bean may give a default or a stale tenant, so the carried one wins,
   * unless the application has switched tenants since the work arrived.
   */
  @Nullable String find(@Nullable CallerContext context) {
    String own = ofThread();
    PropagatedContext carried = context == null ? null : context.propagated();
    if (carried == null || carried.tenant == null) {
      return own;
    }
    boolean stale = known(carried.tenant) != null && Objects.equals(own, carried.threadsOwnTenant);
    return known(own) == null || stale ? carried.tenant : own;
  }

  /** Has the application make the tenant this thread's. */
  public @Nullable AutoCloseable open(@Nullable String scope) {
    return bean == null || scope == null ? null : bean.open(scope);
  }

  @Nullable String ofThread() {
    try {
      String scope = bean == null ? null : bean.current();
      return StringUtils.hasText(scope) ? scope : null;
    } catch (RuntimeException failure) {
      log.debug("The AgentScope bean names no tenant on this thread", failure);
      return Causes.of(failure).anyMatch(Tenants::saysNoRequest) ? null : UNKNOWN;
    }
  }

  /**
   * Spring's request scope, its injected request and {@code RequestContextHolder} all end in it.
   */
  private static boolean saysNoRequest(Throwable failure) {
    return failure instanceof IllegalStateException
        && String.valueOf(failure.getMessage()).startsWith("No thread-bound request found");
  }
}
