/** Prices, limits on money, and what has been spent. */
@NullMarked
package dev.agentresilience.spend;

import org.jspecify.annotations.NullMarked;
