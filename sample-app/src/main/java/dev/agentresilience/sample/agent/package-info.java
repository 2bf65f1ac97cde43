/** The agent: the part to copy. It knows nothing of the simulation. */
@NullMarked
package dev.agentresilience.sample.agent;

import org.jspecify.annotations.NullMarked;
