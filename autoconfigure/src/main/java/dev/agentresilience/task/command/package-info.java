/** Starts a command, reads its output, and kills its processes. */
@NullMarked
package dev.agentresilience.task.command;

import org.jspecify.annotations.NullMarked;
