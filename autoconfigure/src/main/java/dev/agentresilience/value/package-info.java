/** Stores an application's values as JSON, and gives them back as they were. */
@NullMarked
package dev.agentresilience.value;

import org.jspecify.annotations.NullMarked;
