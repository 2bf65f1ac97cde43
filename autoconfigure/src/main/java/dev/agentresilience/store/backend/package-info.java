/**
 * What the back ends share: their rules, their breaker and their queue of requests, and the store
 * in memory.
 */
@NullMarked
package dev.agentresilience.store.backend;

import org.jspecify.annotations.NullMarked;
