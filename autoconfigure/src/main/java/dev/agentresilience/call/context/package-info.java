/** The run, attempt and tenant that a thread works for, and how they reach other threads. */
@NullMarked
package dev.agentresilience.call.context;

import org.jspecify.annotations.NullMarked;
