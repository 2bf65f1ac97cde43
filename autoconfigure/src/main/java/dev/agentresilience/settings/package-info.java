/** Binds and checks the keys under {@code agent.resilience}. */
@NullMarked
package dev.agentresilience.settings;

import org.jspecify.annotations.NullMarked;
