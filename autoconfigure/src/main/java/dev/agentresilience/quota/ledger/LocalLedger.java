package dev.agentresilience.quota.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.quota.ledger.LedgerDecision.PeerActivity;
import dev.agentresilience.quota.ledger.LedgerDecision.Refusal;
import dev.agentresilience.quota.ledger.LedgerRequest.Correction;
import dev.agentresilience.quota.ledger.LedgerRequest.Demand;
import dev.agentresilience.quota.ledger.LedgerRequest.Stamp;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Counts in this process's memory. */
public final class LocalLedger implements Ledger {

  /** How much a pace may catch up after a late timer. */
  static final long CATCH_UP = 10 * Micros.MILLISECOND;

  private final List<Limit> limits;
  private final List<Window> windows;
  private final List<EvenSpacing> spacings;
  private final List<BurstLimit> bursts;
  private final Timekeeper time;
  private long nextPacedAt = Micros.LONG_AGO;
  private long queueingUntil = Micros.LONG_AGO;

  public LocalLedger(List<Limit> limits, Timekeeper time) {
    this.limits = limits;
    this.windows = limits.stream().map(limit -> new Window(limit.period())).toList();
    this.spacings = limits.stream().map(limit -> new EvenSpacing()).toList();
    this.bursts = limits.stream().map(limit -> new BurstLimit(limit.period())).toList();
    this.time = time;
  }

  @Override
  public CompletableFuture<LedgerDecision> exchange(LedgerRequest request) {
    return completedFuture(decide(request, 1));
  }

  /** Decides with one process's share of each limit. */
  LedgerDecision decide(LedgerRequest request, int processes) {
    return decide(request, processes, request.spacing() * processes);
  }

  LedgerDecision decide(LedgerRequest request, int processes, long spacing) {
    long now = Micros.now(time);
    correct(request.corrections(), now, processes);
    int admitted = 0;
    Refusal refusal = null;
    for (Demand demand : request.demands()) {
      refusal = refusal(demand, now, spacing, processes, now < queueingUntil);
      if (refusal != null) {
        if (refusal.delay() <= demand.timeLeft()) {
          // It will queue, so its wait is worked out again with the margin.
          refusal = requireNonNull(refusal(demand, now, spacing, processes, true));
          queueingUntil = now + refusal.delay() + Micros.SECOND;
          if (demand.turn().amongParties() && refusal.limit() != null) {
            spacings.get(limits.indexOf(refusal.limit())).keepUp(now, refusal.delay());
          }
        }
        break;
      }
      refusal = refusalOfBurst(demand, now, processes);
      if (refusal != null) {
        break;
      }
      if (now >= queueingUntil) {
        windows.forEach(window -> window.startIfIdle(now));
      }
      for (int i = 0; demand.turn().amongParties() && i < limits.size(); i++) {
        bursts.get(i).admitting(now, windows.get(i).lapseOf(now));
      }
      count(demand.cost(), now, processes);
      nextPacedAt = Math.max(nextPacedAt, now - CATCH_UP) + spacing;
      admitted++;
    }
    return new LedgerDecision(
        admitted, new Stamp(now, Stamp.UNSHARED), refusal, used(now), PeerActivity.NONE);
  }

  private @Nullable Refusal refusal(
      Demand demand, long now, long spacing, int processes, boolean queueing) {
    long longest = spacing > 0 ? nextPacedAt - now : 0;
    Limit tightest = null;
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);
      long share = Math.max(1, limit.amount() / processes);
      long cost = limit.dimension().of(demand.cost());
      long delay =
          Math.max(windows.get(i).delay(now, cost, share, false), spacings.get(i).delay(now));
      if (queueing) {
        // The margin is a courtesy, and never makes a call miss its deadline.
        delay =
            Math.max(
                delay, Math.min(windows.get(i).delay(now, cost, share, true), demand.timeLeft()));
      }
      if (delay > Math.max(0, longest)) {
        longest = delay;
        tightest = limit;
      }
    }
    return longest > 0 ? new Refusal(tightest, longest, longest) : null;
  }

  private @Nullable Refusal refusalOfBurst(Demand demand, long now, int processes) {
    for (int i = 0; demand.turn().amongParties() && i < limits.size(); i++) {
      Limit limit = limits.get(i);
      long cost = limit.dimension().of(demand.cost());
      double share = (double) limit.amount() / processes;
      long delay = bursts.get(i).delay(now, cost, share, demand.age() + demand.timeLeft());
      if (delay > 0) {
        return new Refusal(limit, delay, delay);
      }
    }
    return null;
  }

  /** Counts what another ledger has decided. */
  void follow(LedgerRequest request, LedgerDecision decision) {
    long at = decision.stamp().local();
    correct(request.corrections(), at, 1);
    for (Demand demand : request.demands().subList(0, decision.admitted())) {
      count(demand.cost(), at, 1);
    }
  }

  Window window(int limit) {
    return windows.get(limit);
  }

  /** Counts an admission without asking whether it fits. */
  private void count(QuotaUsage cost, long now, int processes) {
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);
      double share = (double) limit.amount() / processes;
      windows.get(i).add(now, limit.dimension().of(cost), share);
      spacings.get(i).add(now, limit.dimension().of(cost), share, limit.period());
      bursts.get(i).add(limit.dimension().of(cost), share);
    }
  }

  /** An overrun counts from now, since the admission's own entry may be about to lapse. */
  private void correct(List<Correction> corrections, long now, int processes) {
    for (Correction correction : corrections) {
      count(correction.difference(), now, processes);
      for (int i = 0; i < limits.size(); i++) {
        long difference = limits.get(i).dimension().of(correction.difference());
        if (difference < 0) {
          windows.get(i).subtract(correction.admitted().local(), -difference);
        }
      }
    }
  }

  /** Raises each limit's use to one process's share of what all had used at the given time. */
  void assumeShareOf(List<Long> usedByAll, long at, int processes) {
    for (int i = 0; i < windows.size(); i++) {
      Window window = windows.get(i);
      window.add(at, usedByAll.get(i) / processes - window.used(at), Double.POSITIVE_INFINITY);
    }
  }

  List<Long> used(long now) {
    List<Long> used = new ArrayList<>(windows.size());
    for (Window window : windows) {
      used.add(window.used(now));
    }
    return used;
  }
}
