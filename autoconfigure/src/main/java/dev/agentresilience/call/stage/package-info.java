/** The stages of a call, but for its effect and its attempts. */
@NullMarked
package dev.agentresilience.call.stage;

import org.jspecify.annotations.NullMarked;
