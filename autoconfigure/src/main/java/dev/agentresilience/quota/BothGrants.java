package dev.agentresilience.quota;

/** The grants of two quotas for one attempt, such as a tenant's share and its domain. */
public record BothGrants(Quota.Grant first, Quota.Grant second) implements Quota.Grant {
  @Override
  public void adjust(long inputTokens, long outputTokens) {
    first.adjust(inputTokens, outputTokens);
    second.adjust(inputTokens, outputTokens);
  }

  @Override
  public void releaseTokens() {
    first.releaseTokens();
    second.releaseTokens();
  }

  @Override
  public void refund() {
    first.refund();
    second.refund();
  }
}
