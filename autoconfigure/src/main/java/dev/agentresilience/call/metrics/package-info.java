/** The meters of calls and attempts. */
@NullMarked
package dev.agentresilience.call.metrics;

import org.jspecify.annotations.NullMarked;
