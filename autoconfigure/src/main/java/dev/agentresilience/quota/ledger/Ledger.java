package dev.agentresilience.quota.ledger;

import java.util.concurrent.CompletableFuture;

/** Where one domain's use is counted. Its quota has at most one exchange under way. */
public interface Ledger {

  /** The future never fails. */
  CompletableFuture<LedgerDecision> exchange(LedgerRequest request);
}
