package dev.agentresilience.store;

import org.jspecify.annotations.Nullable;

/**
 * What is known of the record store, without asking it.
 *
 * @param problem why it is not reachable, or null if it is
 * @param evictionWarning null unless Redis holds the records and may evict them
 */
public record StoreStatus(
    boolean reachable, @Nullable String problem, @Nullable String evictionWarning) {}
