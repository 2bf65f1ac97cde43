/** The tasks that an application declares: their settings, bodies and payloads. */
@NullMarked
package dev.agentresilience.task.definition;

import org.jspecify.annotations.NullMarked;
