/** The API: what an application writes against. */
@NullMarked
package dev.agentresilience;

import org.jspecify.annotations.NullMarked;
