/** The order in which those who wait for a bulkhead or a quota are served. */
@NullMarked
package dev.agentresilience.turn;

import org.jspecify.annotations.NullMarked;
