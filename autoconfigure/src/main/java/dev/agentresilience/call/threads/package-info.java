/** The threads and the timer that calls share, and their shutdown. */
@NullMarked
package dev.agentresilience.call.threads;

import org.jspecify.annotations.NullMarked;
