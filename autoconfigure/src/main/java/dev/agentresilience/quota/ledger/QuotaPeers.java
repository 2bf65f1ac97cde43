package dev.agentresilience.quota.ledger;

/** The processes that share quotas with this one. */
public interface QuotaPeers {

  /** A process with no Redis. */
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

  /** Pauses the domain in the other processes, without waiting. */
  void announcePause(String domain, long micros);
}
