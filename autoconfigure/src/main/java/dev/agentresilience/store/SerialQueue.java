package dev.agentresilience.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Runs asynchronous operations one after another, whether they succeed or fail. */
public final class SerialQueue {
  private final AtomicReference<CompletableFuture<Boolean>> last =
      new AtomicReference<>(completedFuture(true));

  public <T> CompletableFuture<T> take(Supplier<CompletableFuture<T>> operation) {
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    return requireNonNull(last.getAndSet(finished))
        .thenCompose(ignored -> operation.get())
        .whenComplete((value, failure) -> finished.complete(true));
  }
}
