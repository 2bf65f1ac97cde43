package dev.agentresilience.scope;

import java.util.Map;

/**
 * What a domain gives each tenant.
 *
 * @param plans the share under each plan of the application, by its canonical name
 */
public record ScopeSettings(
    Credentials credentials, ShareSettings perScope, Map<String, ShareSettings> plans) {

  /** Whose key a domain's calls use. */
  public enum Credentials {
    SHARED,
    PER_SCOPE
  }

  public boolean hasOwnCredentials() {
    return credentials == Credentials.PER_SCOPE;
  }

  /** Whether a call's tenant makes any difference. */
  public boolean isUsed() {
    return hasOwnCredentials() || !perScope.isEmpty() || differsByPlan();
  }

  boolean differsByPlan() {
    return !plans.values().stream().allMatch(perScope::equals);
  }
}
