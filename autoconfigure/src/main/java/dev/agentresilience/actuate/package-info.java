/** The health indicator and the endpoint. */
@NullMarked
package dev.agentresilience.actuate;

import org.jspecify.annotations.NullMarked;
