package dev.agentresilience.quota.ledger;

import dev.agentresilience.quota.ledger.UseRecord.Use;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One process's share of a domain's rates. It also counts what processes have used before the
 * shares changed, so that neither a start nor a stop frees a second period's worth.
 */
final class DividedLedger {
  private static final int SLOTS_REPORTED = 32;

  private record Inherited(int limit, long at, long amount) {}

  private final String domain;
  private final List<Limit> limits;
  private final Timekeeper time;
  private final LocalLedger share;
  private final LocalLedger own;
  private final List<Inherited> inherited = new ArrayList<>();

  DividedLedger(String domain, List<Limit> limits, Timekeeper time) {
    this.domain = domain;
    this.limits = limits;
    this.time = time;
    share = new LocalLedger(limits, time);
    own = new LocalLedger(limits, time);
  }

  synchronized LedgerDecision decide(LedgerRequest request, int processes) {
    LedgerDecision decision = share.decide(request, processes, request.spacing());
    own.follow(request, decision);
    return decision;
  }

  long longestPeriod() {
    return limits.stream().mapToLong(Limit::period).max().orElse(0);
  }

  synchronized Map<String, List<Use>> report() {
    Map<String, List<Use>> used = new HashMap<>();
    long epoch = epochOffset();
    for (int i = 0; i < limits.size(); i++) {
      List<Use> uses = new ArrayList<>();
      own.window(i)
          .inSlots(SLOTS_REPORTED)
          .forEach((at, amount) -> uses.add(new Use((at + epoch) / Micros.MILLISECOND, amount)));
      used.put(logOf(i), uses);
    }
    return used;
  }

  /**
   * Counts, in place of what it inherited before, an equal part of the use of processes that have
   * gone, and all that live ones have used above their shares.
   */
  synchronized void inherit(List<UseRecord> live, List<UseRecord> gone, int processes) {
    inherited.forEach(each -> share.window(each.limit).subtract(each.at, each.amount));
    inherited.clear();
    for (int i = 0; i < limits.size(); i++) {
      long room = Math.max(1, limits.get(i).amount() / processes);
      for (UseRecord record : gone) {
        long sum = 0;
        long taken = 0;
        for (Use use : current(record, i)) {
          sum += use.amount();
          long part = (sum + processes - 1) / processes - taken;
          count(i, use, part);
          taken += part;
        }
        room -= taken;
      }
      for (UseRecord record : live) {
        List<Use> uses = current(record, i);
        // The oldest, since that process admits nothing until they have lapsed.
        long excess = uses.stream().mapToLong(Use::amount).sum() - Math.max(0, room);
        for (Use use : uses) {
          count(i, use, Math.min(excess, use.amount()));
          excess -= use.amount();
        }
      }
    }
  }

  private List<Use> current(UseRecord record, int limit) {
    long since = time.now().toEpochMilli() - limits.get(limit).period() / Micros.MILLISECOND;
    return record.of(logOf(limit)).stream().filter(use -> use.at() > since).toList();
  }

  private void count(int limit, Use use, long amount) {
    if (amount > 0) {
      long at = Math.min(use.at() * Micros.MILLISECOND - epochOffset(), Micros.now(time));
      share.window(limit).add(at, amount, Double.POSITIVE_INFINITY);
      inherited.add(new Inherited(limit, at, amount));
    }
  }

  private long epochOffset() {
    return time.now().toEpochMilli() * Micros.MILLISECOND - Micros.now(time);
  }

  private String logOf(int limit) {
    return domain + "/" + limits.get(limit).dimension().key() + "/" + limits.get(limit).period();
  }
}
