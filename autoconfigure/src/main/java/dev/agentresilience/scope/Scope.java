package dev.agentresilience.scope;

import dev.agentresilience.quota.ScopedQuota;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** All that a domain holds for one tenant, or for one key that requests carry. */
final class Scope {

  /** Spares a tenant that calls now and then the making of its state. */
  private static final long ACTIVE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** As long as a shared breaker stays open with nobody calling. */
  private static final long FAILURES_KEPT_NANOS = TimeUnit.HOURS.toNanos(1);

  final SharePermits permits;
  volatile @Nullable ShareSettings share;
  volatile @Nullable ScopedQuota rates;
  volatile @Nullable Account account;

  private final AtomicInteger calls = new AtomicInteger();
  private volatile long lastUsed;

  Scope(SharePermits permits) {
    this.permits = permits;
  }

  /** Called only inside the table's {@code compute}, so that no call gets a dropped scope. */
  Scope used(int moreCalls, long now) {
    calls.addAndGet(moreCalls);
    lastUsed = now;
    return this;
  }

  long idleFor(long now) {
    return now - lastUsed;
  }

  boolean isActive(long now) {
    return calls.get() > 0 || idleFor(now) < ACTIVE_NANOS;
  }

  /**
   * Whether nothing uses it, and it is no longer worth keeping.
   *
   * @param earlyAfter the idle time that is enough if new state would do the same
   * @param alwaysAfter the idle time that is enough in any case
   */
  boolean canBeDropped(long now, long earlyAfter, long alwaysAfter) {
    long idle = idleFor(now);
    return calls.get() == 0
        && permits.isIdle()
        && (idle >= alwaysAfter || (idle >= Math.min(earlyAfter, ACTIVE_NANOS) && hasLapsed(now)));
  }

  /** Whether new state would admit nothing that this refuses. */
  boolean hasLapsed(long now) {
    ScopedQuota quota = rates;
    Account own = account;
    if (quota != null && !quota.isIdle()) {
      return false;
    }
    if (own == null) {
      return true;
    }
    boolean hasFailed = own.breaker().remembersFailures() || !own.budget().isFull();
    return own.quota().isIdle()
        && own.breaker().nanosUntilProbe() == 0
        && (!hasFailed || idleFor(now) >= FAILURES_KEPT_NANOS);
  }
}
