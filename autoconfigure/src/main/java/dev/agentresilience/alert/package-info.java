/** Tells people what needs them, once for the whole fleet, and keeps trying until they are told. */
@NullMarked
package dev.agentresilience.alert;

import org.jspecify.annotations.NullMarked;
