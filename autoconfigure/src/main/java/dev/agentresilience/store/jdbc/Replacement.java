package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.StoreRequest;
import org.jspecify.annotations.Nullable;

/**
 * A write that waits for a connection.
 *
 * @param expected null where it creates the record
 */
record Replacement(
    RecordKey key, @Nullable String expected, Write write, StoreRequest<Reply> request) {}
