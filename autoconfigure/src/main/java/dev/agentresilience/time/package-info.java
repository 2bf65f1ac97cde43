/** The clock and the timer, injected so that tests of hours run in milliseconds. */
@NullMarked
package dev.agentresilience.time;

import org.jspecify.annotations.NullMarked;
