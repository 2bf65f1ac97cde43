/** Reads the failures of protocols that have no HTTP status. */
@NullMarked
package dev.agentresilience.failure.protocol;

import org.jspecify.annotations.NullMarked;
