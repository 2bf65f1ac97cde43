/** One attempt of a task: what its calls see of it, how it is stopped, and what it came to. */
@NullMarked
package dev.agentresilience.task.attempt;

import org.jspecify.annotations.NullMarked;
