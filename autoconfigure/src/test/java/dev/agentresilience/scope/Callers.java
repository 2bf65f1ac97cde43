package dev.agentresilience.scope;

import dev.agentresilience.AgentScope;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Tenants by thread, with plans that a test can change. */
public final class Callers implements AgentScope {
  public final Map<String, String> plans = new ConcurrentHashMap<>();
  private final ThreadLocal<String> tenant = new ThreadLocal<>();

  /** Makes the tenant this thread's, and hands the bean on for a call. */
  public <T> T as(String scope, T bean) {
    tenant.set(scope);
    return bean;
  }

  @Override
  public String current() {
    return tenant.get();
  }

  @Override
  public String planOf(String scope) {
    return plans.get(scope);
  }
}
