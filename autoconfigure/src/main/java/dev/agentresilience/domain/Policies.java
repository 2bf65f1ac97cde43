package dev.agentresilience.domain;

/** The retry, budget, breaker and bulkhead of one domain. */
public record Policies(Retries retries, RetryBudget budget, Breaker breaker, Permits permits) {}
