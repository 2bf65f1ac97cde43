package dev.agentresilience.scope;

import dev.agentresilience.AgentScope;
import dev.agentresilience.store.DomainNames;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Finds a tenant's share of one domain by its plan. */
final class PlanShares {
  private static final Log log = LogFactory.getLog(PlanShares.class);
  private static final int MOST_WARNINGS = 20;

  private final String domain;
  private final ScopeSettings settings;
  private final @Nullable AgentScope bean;
  private final Set<String> unknown = ConcurrentHashMap.newKeySet();

  PlanShares(String domain, ScopeSettings settings, @Nullable AgentScope bean) {
    this.domain = domain;
    this.settings = settings;
    this.bean = settings.differsByPlan() ? bean : null;
  }

  ShareSettings of(@Nullable String tenant) {
    String plan = bean == null || tenant == null ? null : bean.planOf(tenant);
    if (plan == null || plan.isBlank()) {
      return settings.perScope();
    }
    String name = DomainNames.canonical(plan);
    ShareSettings share = settings.plans().get(name);
    if (share != null) {
      return share;
    }
    if (unknown.size() < MOST_WARNINGS && unknown.add(StringUtils.truncate(name))) {
      log.warn(
          "AgentScope.planOf names the plan %s, which agent.resilience.plans lacks. Its tenants have the per-scope limits of domain %s."
              .formatted(StringUtils.truncate(name), domain));
    }
    return settings.perScope();
  }

  /** The rates of all plans. A tenant's use is counted for each, so that it outlasts a change. */
  ShareSettings.Rates allRates() {
    return settings.plans().values().stream()
        .map(ShareSettings::rateLimit)
        .reduce(settings.perScope().rateLimit(), ShareSettings.Rates::and);
  }
}
