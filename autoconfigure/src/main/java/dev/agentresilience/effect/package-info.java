/** The records that keep a side effect from being repeated without evidence. */
@NullMarked
package dev.agentresilience.effect;

import org.jspecify.annotations.NullMarked;
