package dev.agentresilience.store.backend;

import dev.agentresilience.time.Timekeeper;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One request on its way to a store, which knows whether it has left this process. */
public final class StoreRequest<T> {

  private final Timekeeper time;
  private final CompletableFuture<T> answer = new CompletableFuture<>();
  private OptionalLong sentAt = OptionalLong.empty();
  private boolean withdrawn;

  StoreRequest(Timekeeper time) {
    this.time = time;
  }

  /** Asked just before sending. False where the caller has been told that nothing was sent. */
  public synchronized boolean maySend() {
    if (!withdrawn && sentAt.isEmpty()) {
      sentAt = OptionalLong.of(time.nanos());
    }
    return !withdrawn;
  }

  /** Stops the request from being sent. False where it is too late for that. */
  synchronized boolean withdraw() {
    withdrawn = sentAt.isEmpty();
    return withdrawn;
  }

  synchronized OptionalLong sentAt() {
    return sentAt;
  }

  /** Completed by the driver, or failed by the timeout. */
  public CompletableFuture<T> answer() {
    return answer;
  }
}
