package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.Reply;
import org.jspecify.annotations.Nullable;

/** The record as it stands after one round trip. After a lost race, that is the winner's. */
public final class StoreReply<T extends Versioned> extends Stored<T> {

  private final Reply reply;

  StoreReply(RecordKind<T> kind, String id, Reply reply, @Nullable T value) {
    super(kind, id, reply.current(), value);
    this.reply = reply;
  }

  /** Whether the write or the removal took place. */
  public boolean written() {
    return reply.written();
  }

  /** The store's time during the round trip, in epoch milliseconds. */
  public long now() {
    return reply.now();
  }
}
