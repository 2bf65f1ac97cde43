package dev.agentresilience.model;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.quota.QuotaStatus;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;

/** One entry of a chain at run time: whether it is well, how much room it has, and its alert. */
final class ChainMember {
  private static final int MAX_REFUSED_OPTIONS = 64;

  final int index;
  final ChatSettings.Entry entry;
  final Domain domain;
  private final Alerts alerts;
  private final Timekeeper time;
  private final Set<Object> refusedOptions = new HashSet<>();
  private volatile int faultsInARow;
  private volatile long avoidedUntil;
  private volatile long lastTurn;

  /**
   * How a member stands, compared by these in their order.
   *
   * @param usedShare of its bulkhead or of its tightest limit, whichever is more
   */
  record Load(
      ChainMember member,
      boolean isUnwell,
      boolean isCoolingDown,
      int waiting,
      double usedShare,
      long lastTurn) {

    static final Comparator<Load> LEAST_FIRST =
        Comparator.comparing(Load::isUnwell)
            .thenComparing(Load::isCoolingDown)
            .thenComparingInt(Load::waiting)
            .thenComparingDouble(Load::usedShare)
            .thenComparingLong(Load::lastTurn);
  }

  ChainMember(int index, ChatSettings.Entry entry, Domain domain, Alerts alerts, Timekeeper time) {
    this.index = index;
    this.entry = entry;
    this.domain = domain;
    this.alerts = alerts;
    this.time = time;
    avoidedUntil = time.nanos();
    alerts.onForget(this::forget);
  }

  private synchronized void forget() {
    faultsInARow = 0;
    avoidedUntil = time.nanos();
    lastTurn = 0;
    refusedOptions.clear();
  }

  Load load(Duration maxWait) {
    QuotaStatus quota = domain.quota().status();
    double share =
        1 - (double) domain.permits().available() / domain.settings().bulkhead().maxConcurrent();
    for (QuotaStatus.LimitUse use : quota.limits()) {
      share = Math.max(share, (double) use.used() / use.limit());
    }
    boolean isUnwell =
        time.nanos() - avoidedUntil < 0
            || domain.isPaused()
            || domain.breaker().nanosUntilProbe() > 0
            || quota.cooldown().compareTo(maxWait) > 0;
    int waiting = quota.queued() + domain.permits().queued();
    return new Load(this, isUnwell, !quota.cooldown().isZero(), waiting, share, lastTurn);
  }

  void takeTurn(long turn) {
    lastTurn = turn;
  }

  /**
   * A member that refuses at once has the least load, and would otherwise always be asked first.
   */
  void avoid() {
    avoidedUntil = time.nanos() + Timekeeper.nanosOf(domain.settings().breaker().openFor());
  }

  synchronized boolean refusesOptions(Object options) {
    return refusedOptions.contains(options);
  }

  synchronized void refusedOptions(Object options) {
    if (refusedOptions.size() == MAX_REFUSED_OPTIONS) {
      refusedOptions.clear();
    }
    refusedOptions.add(options);
  }

  /** Holds an alert until it answers again. */
  synchronized void refused(ModelFaults.Fault fault, String cause) {
    faultsInARow = Math.max(faultsInARow, faultsInARow + 1);
    alerts.hold(
        AlertCause.MODEL_UNUSABLE, entry.name(), faultsInARow, fault.words + ": " + cause + ".");
  }

  /** While a pool avoids it, an answer is to a request from before its fault. */
  void answered() {
    if (faultsInARow > 0 && (entry.pool() == null || time.nanos() - avoidedUntil >= 0)) {
      recover();
    }
  }

  private synchronized void recover() {
    faultsInARow = 0;
    alerts.release(AlertCause.MODEL_UNUSABLE, entry.name());
  }
}
