/** Reads {@code @AgentTool} once, at start-up, and intercepts the annotated methods. */
@NullMarked
package dev.agentresilience.tool;

import org.jspecify.annotations.NullMarked;
