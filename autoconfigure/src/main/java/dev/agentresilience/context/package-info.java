/** Holds the run and the attempt that the current thread works for. */
@NullMarked
package dev.agentresilience.context;

import org.jspecify.annotations.NullMarked;
