package dev.agentresilience.fleet;

/** Where the ledger can hold the body of a charge. */
enum Point {
  /** The body has started and has not sent the charge. */
  BEFORE_EFFECT,
  /** The ledger has made the entry and has not replied. */
  AFTER_EFFECT,
  /** The body has the receipt and has not returned it. */
  BEFORE_STORE
}
