/** What a durable run has recorded, so that its next attempt goes on where this one stood. */
@NullMarked
package dev.agentresilience.journal;

import org.jspecify.annotations.NullMarked;
