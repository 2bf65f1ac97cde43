/** What a thread carries: the run and the attempt that it works for, and nothing inherited. */
@NullMarked
package dev.agentresilience.context;

import org.jspecify.annotations.NullMarked;
