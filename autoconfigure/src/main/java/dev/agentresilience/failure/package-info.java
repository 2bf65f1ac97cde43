/** Tells what kind of failure an exception or a response is. */
@NullMarked
package dev.agentresilience.failure;

import org.jspecify.annotations.NullMarked;
