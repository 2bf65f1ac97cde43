/** The last stage of every call: attempts, retries, hedges and fallbacks. */
@NullMarked
package dev.agentresilience.call.retry;

import org.jspecify.annotations.NullMarked;
