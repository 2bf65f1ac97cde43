package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;

/** A compare-and-set that waits for a connection. */
record Replacement(RecordKey key, String expected, Write write, StoreRequest<Reply> request) {}
