/** Wiring. */
@NullMarked
package dev.agentresilience.autoconfigure;

import org.jspecify.annotations.NullMarked;
