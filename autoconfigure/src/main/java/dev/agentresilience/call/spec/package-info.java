/** What is known of a tool and its domain at start-up. */
@NullMarked
package dev.agentresilience.call.spec;

import org.jspecify.annotations.NullMarked;
