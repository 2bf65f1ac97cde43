/** The inventory of domains, and the most that one call can send through them. */
@NullMarked
package dev.agentresilience.envelope;

import org.jspecify.annotations.NullMarked;
