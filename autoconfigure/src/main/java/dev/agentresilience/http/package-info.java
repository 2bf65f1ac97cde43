/** Adapters to Spring's HTTP clients and types. */
@NullMarked
package dev.agentresilience.http;

import org.jspecify.annotations.NullMarked;
