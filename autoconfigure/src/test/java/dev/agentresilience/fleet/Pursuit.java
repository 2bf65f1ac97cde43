package dev.agentresilience.fleet;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/**
 * A caller that wants one operation done in one variant, and calls again until it has a receipt, as
 * an agent or a queue would. It accepts "unknown" only where nothing but a person can do better.
 */
final class Pursuit {
  private static final Executor AFTER_A_PAUSE =
      CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS);
  private static final long PATIENCE = TimeUnit.MINUTES.toNanos(2);

  private final Variant variant;
  private final String operation;
  private final Supplier<Worker> workers;
  private final BiConsumer<Pursuit, Answer> listener;
  private final long began = System.nanoTime();
  private final CompletableFuture<Answer> first = new CompletableFuture<>();
  private final CompletableFuture<Answer> last = new CompletableFuture<>();
  private Worker worker;
  private CompletableFuture<Answer> awaited;

  /** The listener hears every answer, also one that the caller has stopped waiting for. */
  Pursuit(
      Variant variant,
      String operation,
      Supplier<Worker> workers,
      BiConsumer<Pursuit, Answer> listener) {
    this.variant = variant;
    this.operation = operation;
    this.workers = workers;
    this.listener = listener;
  }

  Variant variant() {
    return variant;
  }

  String key() {
    return variant.key(operation);
  }

  CompletableFuture<Answer> firstAnswer() {
    return first;
  }

  CompletableFuture<Answer> lastAnswer() {
    return last;
  }

  synchronized void call() {
    worker = workers.get();
    awaited =
        worker
            .charge(variant, operation)
            .whenComplete(
                (answer, none) -> listener.accept(this, answer == null ? Answer.SILENCE : answer))
            .copy();
    awaited.whenComplete(this::answered);
  }

  /** Calls elsewhere if it is waiting for this worker. */
  synchronized void giveUpOn(Worker silent) {
    if (worker == silent) {
      awaited.complete(Answer.SILENCE);
    }
  }

  private void answered(Answer answer, Throwable hung) {
    if (hung != null) {
      first.completeExceptionally(hung);
      last.completeExceptionally(hung);
      return;
    }
    first.complete(answer);
    if (answer.kind() == Answer.Kind.RESULT
        || (answer.kind() == Answer.Kind.UNKNOWN && !variant.endsDoubt())
        || System.nanoTime() - began > PATIENCE) {
      last.complete(answer);
    } else if (!last.isCancelled()) {
      AFTER_A_PAUSE.execute(this::call);
    }
  }
}
