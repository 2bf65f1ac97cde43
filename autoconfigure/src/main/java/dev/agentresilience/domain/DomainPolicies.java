package dev.agentresilience.domain;

/** The retry, budget, breaker and bulkhead of one domain. */
public record DomainPolicies(
    RetryPolicy retries, RetryBudget budget, Breaker breaker, BulkheadPermits permits) {}
