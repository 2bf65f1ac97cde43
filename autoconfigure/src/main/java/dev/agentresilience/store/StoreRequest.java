package dev.agentresilience.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/** One request on its way to a store, which knows whether it has left this process. */
final class StoreRequest<T> {

  private enum Stage {
    WAITING,
    SENT,
    WITHDRAWN
  }

  private final AtomicReference<Stage> stage = new AtomicReference<>(Stage.WAITING);
  private final CompletableFuture<T> answer = new CompletableFuture<>();

  /** Asked just before sending. False where the caller has been told that nothing was sent. */
  boolean maySend() {
    return stage.compareAndExchange(Stage.WAITING, Stage.SENT) != Stage.WITHDRAWN;
  }

  /** Stops the request from being sent. False where it is too late for that. */
  boolean withdraw() {
    return stage.compareAndExchange(Stage.WAITING, Stage.WITHDRAWN) != Stage.SENT;
  }

  /** Completed by the driver, or failed by the timeout. */
  CompletableFuture<T> answer() {
    return answer;
  }
}
