agent.resilience:
  domains:
    model:
      rate-limit.requests: 500/m
      per-scope:                       # each tenant's share, inside the domain's limits
        rate-limit.requests: 50/m      # any rate of a domain
        bulkhead.max-concurrent: 5
    crm:
      credentials: per-scope           # each tenant has its own key there. Default: shared
  prices:                              # a million tokens, in the application's one currency
    claude-haiku-4-5: {input: 1, output: 5, cache-read: 0.10, cache-write: 1.25}
  spend:
    limit: [500/day, 5000/month]       # calendar periods, in spend.zone (UTC)
    per-scope: [20/month]
  run.max-cost: 2.50
  plans:
    gold:                              # for tenants whose AgentScope.planOf(scope) is "gold"
      spend: [200/month]
      domains.model.rate-limit.requests: 200/m
