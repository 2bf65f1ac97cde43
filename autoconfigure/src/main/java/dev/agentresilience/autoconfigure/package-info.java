/** Creates the library's beans from the settings and the class path. */
@NullMarked
package dev.agentresilience.autoconfigure;

import org.jspecify.annotations.NullMarked;
