package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.quota.ledger.QuotaUsage;
import dev.agentresilience.turn.Party;
import java.util.concurrent.CompletableFuture;

/** One caller in a quota's queue. Times are microseconds. */
final class Waiter {

  final CompletableFuture<Quota.Grant> future = new CompletableFuture<>();
  final Party party;
  final QuotaUsage estimate;
  final long since;
  final long deadline;

  /** Its place in the stagger after the cooldown that ended at {@link #turnAfter}. */
  long turn = Micros.LONG_AGO;

  long turnAfter = Micros.LONG_AGO;

  Waiter(Party party, QuotaUsage estimate, long since, long deadline) {
    this.party = party;
    this.estimate = estimate;
    this.since = since;
    this.deadline = deadline;
  }
}
