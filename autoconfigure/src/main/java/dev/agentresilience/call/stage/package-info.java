/** The stages that are one class each. */
@NullMarked
package dev.agentresilience.call.stage;

import org.jspecify.annotations.NullMarked;
