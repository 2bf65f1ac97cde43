/** Hashes and compares a call's arguments, to tell whether two calls are the same effect. */
@NullMarked
package dev.agentresilience.effect.arguments;

import org.jspecify.annotations.NullMarked;
