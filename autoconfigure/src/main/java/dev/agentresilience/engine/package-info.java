/** Builds each tool's plan from the stages, and holds the domains. */
@NullMarked
package dev.agentresilience.engine;

import org.jspecify.annotations.NullMarked;
