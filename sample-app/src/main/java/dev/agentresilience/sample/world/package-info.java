/** Simulated services with switchable faults, and the demonstration at start-up. */
@NullMarked
package dev.agentresilience.sample.world;

import org.jspecify.annotations.NullMarked;
