/** Counts the HTTP requests that an attempt sends, and ends them at its deadline. */
@NullMarked
package dev.agentresilience.http.tracking;

import org.jspecify.annotations.NullMarked;
