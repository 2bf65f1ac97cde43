package dev.agentresilience.quota.ledger;

import java.util.concurrent.CompletableFuture;

/** The processes that share quotas with this one. */
public interface QuotaPeers {

  /** A process that shares its quotas with no other. */
  QuotaPeers ALONE =
      new QuotaPeers() {
        @Override
        public int processes() {
          return 1;
        }

        @Override
        public void announcePause(String domain, long micros) {
          // There is nobody to tell.
        }
      };

  /** How many were last seen, this one included. */
  int processes();

  /** Notes a call. False where this process has been idle, and must first {@link #catchUp}. */
  default boolean noteCall() {
    return true;
  }

  /** Learns what the others have done meanwhile. The future never fails. */
  default CompletableFuture<?> catchUp() {
    return CompletableFuture.completedFuture(true);
  }

  /** Pauses the domain in the other processes, without waiting. */
  void announcePause(String domain, long micros);
}
