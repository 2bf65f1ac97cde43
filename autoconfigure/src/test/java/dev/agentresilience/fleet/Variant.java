package dev.agentresilience.fleet;

import java.util.List;

/** One way to charge a key once. Every worker offers all of them, so a fault hits all alike. */
enum Variant {
  REDIS,
  REDIS_RECONCILE,
  POSTGRES,
  POSTGRES_RECONCILE,
  RECIPE;

  static final List<Variant> OURS = List.of(REDIS, REDIS_RECONCILE, POSTGRES, POSTGRES_RECONCILE);

  boolean reconciles() {
    return this == REDIS_RECONCILE || this == POSTGRES_RECONCILE;
  }

  /** Each variant has its own entries in the ledger. */
  String key(String operation) {
    return name() + "/" + operation;
  }
}
