package dev.agentresilience.store.setup;

import org.jspecify.annotations.Nullable;

/**
 * What is known of the record store, without asking it.
 *
 * @param problem why it takes no records, or null if it does
 * @param evictionWarning null unless Redis holds the records and does not say whether it may evict
 *     them
 */
public record StoreStatus(
    boolean reachable, @Nullable String problem, @Nullable String evictionWarning) {}
