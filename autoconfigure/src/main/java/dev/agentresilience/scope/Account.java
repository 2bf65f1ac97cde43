package dev.agentresilience.scope;

import dev.agentresilience.domain.Breaker;
import dev.agentresilience.domain.RetryBudget;
import dev.agentresilience.quota.ScopedQuota;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What takes the place of a domain's own breaker, budget and quota for one set of credentials.
 *
 * @param inOutage whether the latest failure that its breaker has counted was the service's, and no
 *     lack of credit
 */
public record Account(
    Breaker breaker, RetryBudget budget, ScopedQuota quota, AtomicBoolean inOutage) {
  Account(Breaker breaker, RetryBudget budget, ScopedQuota quota) {
    this(breaker, budget, quota, new AtomicBoolean());
  }
}
