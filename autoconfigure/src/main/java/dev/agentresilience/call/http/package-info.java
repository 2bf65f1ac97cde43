/** Follows the HTTP requests that an attempt sends. */
@NullMarked
package dev.agentresilience.call.http;

import org.jspecify.annotations.NullMarked;
