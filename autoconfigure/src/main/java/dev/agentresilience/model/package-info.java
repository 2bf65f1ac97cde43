/** Round trips to a chain of models, whichever library makes them. */
@NullMarked
package dev.agentresilience.model;

import org.jspecify.annotations.NullMarked;
