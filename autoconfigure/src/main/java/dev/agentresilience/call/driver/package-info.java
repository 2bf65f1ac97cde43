/** Waits for the steps of a call: on the caller's thread, on none, or for a subscriber. */
@NullMarked
package dev.agentresilience.call.driver;

import org.jspecify.annotations.NullMarked;
