/** The health indicator, the endpoint and its console. */
@NullMarked
package dev.agentresilience.actuate;

import org.jspecify.annotations.NullMarked;
