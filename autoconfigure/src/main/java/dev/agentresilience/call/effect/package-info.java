/** The stage that claims an effect's record, reconciles it and stores the result. */
@NullMarked
package dev.agentresilience.call.effect;

import org.jspecify.annotations.NullMarked;
