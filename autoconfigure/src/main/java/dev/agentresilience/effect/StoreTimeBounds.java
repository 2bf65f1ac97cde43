package dev.agentresilience.effect;

/**
 * Bounds on the store's present time, in milliseconds since it created the record. A lease or a
 * deadline is written from the latest, and found to have run out only by the earliest.
 *
 * @param localNanos this process's clock when the bounds were taken
 */
record StoreTimeBounds(long earliest, long latest, long localNanos) {}
