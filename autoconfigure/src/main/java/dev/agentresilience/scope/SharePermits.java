package dev.agentresilience.scope;

import dev.agentresilience.domain.DomainSettings.BulkheadSettings;
import dev.agentresilience.domain.PermitQueue;
import dev.agentresilience.time.Timekeeper;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that one tenant has in a domain at once. Resilience4j's bulkhead would not do,
 * because lowering its limit for a new plan blocks.
 */
final class SharePermits extends PermitQueue {
  private final int limitOfDomain;
  private int limit;
  private int taken;

  SharePermits(BulkheadSettings settings, Timekeeper time) {
    super(settings, time);
    limitOfDomain = settings.maxConcurrent();
    limit = limitOfDomain;
  }

  /** Attempts above a lower limit run to their end. Null means the domain's own limit. */
  void changeLimit(@Nullable Integer most) {
    synchronized (this) {
      limit = most == null ? limitOfDomain : most;
    }
    handOut();
  }

  @Override
  protected synchronized boolean take() {
    if (taken >= limit) {
      return false;
    }
    taken++;
    return true;
  }

  @Override
  protected synchronized void giveBack() {
    taken--;
  }

  synchronized boolean isIdle() {
    return taken == 0;
  }
}
