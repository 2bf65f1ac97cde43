/** A conversation with a model, whose answers and tool calls pass here from every AI library. */
@NullMarked
package dev.agentresilience.agent;

import org.jspecify.annotations.NullMarked;
