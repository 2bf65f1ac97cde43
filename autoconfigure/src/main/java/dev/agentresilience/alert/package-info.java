/** Tells people what needs them, once for all processes, and keeps trying until they are told. */
@NullMarked
package dev.agentresilience.alert;

import org.jspecify.annotations.NullMarked;
