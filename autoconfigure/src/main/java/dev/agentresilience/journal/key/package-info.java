/** The keys by which a later attempt finds a step again. */
@NullMarked
package dev.agentresilience.journal.key;

import org.jspecify.annotations.NullMarked;
