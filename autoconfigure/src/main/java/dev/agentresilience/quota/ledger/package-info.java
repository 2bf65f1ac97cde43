/** Counts a domain's use of its limits, in memory or in Redis. */
@NullMarked
package dev.agentresilience.quota.ledger;

import org.jspecify.annotations.NullMarked;
