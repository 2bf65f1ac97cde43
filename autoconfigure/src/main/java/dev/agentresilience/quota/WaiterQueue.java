package dev.agentresilience.quota;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.LedgerRequest.Turn;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.quota.ledger.QuotaUsage;
import dev.agentresilience.turn.Party;
import dev.agentresilience.turn.TurnQueue;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The waiters of one domain, in the order of their turns. It rejects those who cannot be in time.
 */
final class WaiterQueue {

  private final TurnQueue<Waiter> waiters = new TurnQueue<>();
  private final List<Limit> limits;
  private final BiConsumer<Waiter, WaitReason> reject;
  private @Nullable WaitReason waitReason;
  private long lastTurnAt = Micros.LONG_AGO;

  WaiterQueue(List<Limit> limits, BiConsumer<Waiter, WaitReason> reject) {
    this.limits = limits;
    this.reject = reject;
  }

  void join(Waiter waiter) {
    int ahead = waiters.size(waiter.party);
    waiters.add(waiter.party, waiter);
    if (isFirst(waiter)) {
      waitReason = null;
    } else if (waitReason != null) {
      staysFor(behind(waitReason, ahead), waiter);
    }
  }

  void leave(Waiter waiter) {
    if (isFirst(waiter)) {
      waitReason = null;
    }
    waiters.remove(waiter);
  }

  void serve(Waiter waiter, long now) {
    waitReason = null;
    lastTurnAt = now;
    waiters.serve(waiter);
  }

  /**
   * Makes everyone wait behind the first. If the first cannot wait that long it goes, and the queue
   * is not blocked, since a smaller request may fit.
   */
  void block(WaitReason found) {
    waitReason = null;
    Waiter first = waiters.first();
    QuotaUsage blockedCost = requireNonNull(first).estimate;
    while (!staysFor(found, first)) {
      first = waiters.first();
      if (first == null || !first.estimate.covers(blockedCost)) {
        return;
      }
    }
    waitReason = found;
    for (List<Waiter> line : waiters.lines()) {
      // Only those of its own party are sure to go before a waiter.
      int ahead = 0;
      for (Waiter waiter : line) {
        ahead += staysFor(behind(found, ahead), waiter) ? 1 : 0;
      }
    }
  }

  private boolean staysFor(WaitReason known, Waiter waiter) {
    if (known.until() <= waiter.deadline) {
      return true;
    }
    waiters.remove(waiter);
    reject.accept(waiter, known);
    return false;
  }

  /**
   * Where a waiter stands among those of other processes. One that has seen this process take a
   * turn lets each of the others have one, and tasks let calls outside tasks go first.
   */
  Turn turnOf(Waiter waiter, boolean isFirst, int processes, long now) {
    long turnBefore = isFirst ? lastTurnAt : now;
    int yields = waiter.since <= turnBefore ? processes : 0;
    return new Turn(
        waiters.size(Party.DEFAULT) < waiters.size(),
        now - Math.max(waiter.since, turnBefore),
        waiters.hasOnlyTasks() ? yields + TurnQueue.TURNS_FOR_ONE_TASK - 2 : yields);
  }

  private WaitReason behind(WaitReason first, int ahead) {
    WaitReason longest = first;
    for (Limit limit : limits) {
      long until = first.until() + ahead / limit.amount() * limit.period();
      // Tokens are left out: those ahead may use far less than they reserve.
      if (limit.dimension() == Dimension.REQUESTS && until > longest.until()) {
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
    return waiters.first() == waiter;
  }

  long earliestDeadline() {
    return waiters.lines().stream()
        .flatMap(List::stream)
        .mapToLong(waiter -> waiter.deadline)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  int size() {
    return waiters.size();
  }

  List<Waiter> first(int most) {
    return waiters.first(most);
  }
}
