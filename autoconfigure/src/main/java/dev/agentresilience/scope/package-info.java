/** What each tenant has to itself in a domain: its share, and the state of its own credentials. */
@NullMarked
package dev.agentresilience.scope;

import org.jspecify.annotations.NullMarked;
