/** Rate limits and the cooldown, in one process or shared through Redis. */
@NullMarked
package dev.agentresilience.quota;

import org.jspecify.annotations.NullMarked;
