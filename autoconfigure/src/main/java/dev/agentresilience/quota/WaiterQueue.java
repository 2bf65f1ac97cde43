package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.QuotaUsage;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The waiters of one domain, first come first served. It rejects those who cannot be in time. */
final class WaiterQueue implements Iterable<Waiter> {

  private final Set<Waiter> waiters = new LinkedHashSet<>();
  private final List<Limit> requestLimits;
  private final BiConsumer<Waiter, WaitReason> reject;
  private @Nullable WaitReason waitReason;

  WaiterQueue(List<Limit> limits, BiConsumer<Waiter, WaitReason> reject) {
    // Tokens are left out: those ahead may use far less than they reserve.
    this.requestLimits =
        limits.stream().filter(limit -> limit.dimension() == Dimension.REQUESTS).toList();
    this.reject = reject;
  }

  void join(Waiter waiter) {
    WaitReason known = waitReason == null ? null : behind(waitReason, waiters.size());
    if (known != null && known.until() > waiter.deadline) {
      reject.accept(waiter, known);
    } else {
      waiters.add(waiter);
    }
  }

  void leave(Waiter waiter) {
    if (isFirst(waiter)) {
      waitReason = null;
    }
    waiters.remove(waiter);
  }

  /**
   * Makes everyone wait behind the first. If the first cannot wait that long it goes, and the queue
   * is not blocked, since a smaller request may fit.
   */
  void block(WaitReason found) {
    QuotaUsage blockedCost = waiters.iterator().next().estimate;
    waitReason = null;
    int ahead = 0;
    for (Iterator<Waiter> line = waiters.iterator(); line.hasNext(); ) {
      Waiter waiter = line.next();
      if (ahead == 0 && !waiter.estimate.covers(blockedCost)) {
        return;
      }
      WaitReason known = behind(found, ahead);
      if (known.until() > waiter.deadline) {
        line.remove();
        reject.accept(waiter, known);
      } else {
        waitReason = found;
        ahead++;
      }
    }
  }

  private WaitReason behind(WaitReason first, int ahead) {
    WaitReason longest = first;
    for (Limit limit : requestLimits) {
      long until = first.until() + ahead / limit.amount() * limit.period();
      if (until > longest.until()) {
        longest = WaitReason.of(limit, until);
      }
    }
    return longest;
  }

  void unblock() {
    waitReason = null;
  }

  boolean isBlocked() {
    return waitReason != null;
  }

  boolean isFirst(Waiter waiter) {
    return !waiters.isEmpty() && waiters.iterator().next() == waiter;
  }

  long earliestDeadline() {
    return waiters.stream().mapToLong(waiter -> waiter.deadline).min().orElse(Long.MAX_VALUE);
  }

  int size() {
    return waiters.size();
  }

  @Override
  public Iterator<Waiter> iterator() {
    return waiters.iterator();
  }
}
