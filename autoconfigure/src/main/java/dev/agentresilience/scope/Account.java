package dev.agentresilience.scope;

import dev.agentresilience.domain.Breaker;
import dev.agentresilience.domain.RetryBudget;
import dev.agentresilience.quota.ScopedQuota;

/** What takes the place of a domain's own breaker, budget and quota for one set of credentials. */
public record Account(Breaker breaker, RetryBudget budget, ScopedQuota quota) {}
