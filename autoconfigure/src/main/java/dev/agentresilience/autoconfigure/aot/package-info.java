/** Hints for native images. */
@NullMarked
package dev.agentresilience.autoconfigure.aot;

import org.jspecify.annotations.NullMarked;
