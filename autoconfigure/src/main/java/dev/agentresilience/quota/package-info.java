/** Rate limits and the cooldown, in one process or over all processes of a store. */
@NullMarked
package dev.agentresilience.quota;

import org.jspecify.annotations.NullMarked;
