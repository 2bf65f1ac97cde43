/** One record store, in memory, on Redis or on JDBC. */
@NullMarked
package dev.agentresilience.store;

import org.jspecify.annotations.NullMarked;
