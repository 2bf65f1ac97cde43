/** One call through a domain: the decisions, and the drivers that wait for them. */
@NullMarked
package dev.agentresilience.call;

import org.jspecify.annotations.NullMarked;
