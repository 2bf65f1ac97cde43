package dev.agentresilience.domain;

import dev.agentresilience.store.ForwardingRecordStore;
import dev.agentresilience.store.RecordStore;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A store that does nothing until the pauses have been read. A process that starts during an outage
 * would otherwise run paused effects and tasks between the store's return and its next poll.
 */
final class RecordsAfterPauses extends ForwardingRecordStore {
  private final Pauses pauses;

  RecordsAfterPauses(RecordStore store, Pauses pauses) {
    super(store);
    this.pauses = pauses;
  }

  @Override
  protected <T> CompletableFuture<T> forward(Supplier<CompletableFuture<T>> operation) {
    return pauses.haveBeenRead()
        ? operation.get()
        : pauses.firstReading().thenCompose(read -> operation.get());
  }
}
