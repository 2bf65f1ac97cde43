package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;

/**
 * What a response says is left of one of the server's limits.
 *
 * @param reset microseconds until the limit is whole again
 * @param refill how much comes back evenly until then; 0 where it all comes back at the end
 */
record RemainingLimit(Dimension dimension, long remaining, long reset, long refill) {}
