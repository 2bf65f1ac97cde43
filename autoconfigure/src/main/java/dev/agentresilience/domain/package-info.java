/** The retry, breaker and bulkhead of one outside dependency. */
@NullMarked
package dev.agentresilience.domain;

import org.jspecify.annotations.NullMarked;
