/** An agent that checks a supplier's quote, and the simulated world that it runs in. */
@NullMarked
package dev.agentresilience.sample;

import org.jspecify.annotations.NullMarked;
