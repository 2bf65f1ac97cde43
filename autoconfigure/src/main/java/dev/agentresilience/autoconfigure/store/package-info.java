/** Chooses and opens the store. */
@NullMarked
package dev.agentresilience.autoconfigure.store;

import org.jspecify.annotations.NullMarked;
