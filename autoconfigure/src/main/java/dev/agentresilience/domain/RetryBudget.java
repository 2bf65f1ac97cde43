package dev.agentresilience.domain;

import java.util.concurrent.atomic.AtomicLong;

/** The balance that keeps a domain's retries and hedges to a share of its successes. */
public final class RetryBudget {
  /** The balance is kept in millionths, so that ten successes at 0.1 make exactly one retry. */
  private static final long ONE = 1_000_000;

  private final boolean enabled;
  private final long size;
  private final long ratio;
  private final AtomicLong balance;

  public RetryBudget(DomainSettings.BudgetSettings settings) {
    enabled = settings.enabled();
    size = settings.size() * ONE;
    ratio = Math.min(size, Math.round(settings.ratio() * ONE));
    balance = new AtomicLong(size);
  }

  public boolean hasBalance() {
    return !enabled || balance.get() > 0;
  }

  public boolean isFull() {
    return !enabled || balance.get() == size;
  }

  public void earn() {
    // A healthy domain's balance is full, and reading it keeps the cores off one cache line.
    if (balance.get() < size) {
      balance.updateAndGet(now -> Math.min(size, now + ratio));
    }
  }

  /** Takes 1, down to 0, and says whether there was a balance to take it from. */
  public boolean spend() {
    return !enabled || balance.getAndUpdate(now -> Math.max(0, now - ONE)) > 0;
  }

  public double balance() {
    return (double) balance.get() / ONE;
  }
}
