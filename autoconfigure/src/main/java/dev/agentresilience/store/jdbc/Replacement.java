package dev.agentresilience.store.jdbc;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.StoreRequest;

/** A compare-and-set that waits for a connection. */
record Replacement(RecordKey key, String expected, Write write, StoreRequest<Reply> request) {}
