package dev.agentresilience.store;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A loop over futures that needs no deeper stack where they are complete at once. */
public final class AsyncLoop<S> {

  /** One turn of the loop. */
  public interface Step<S> {
    /** Null ends the loop. */
    @Nullable CompletableFuture<S> after(S last);
  }

  private final Step<S> step;
  private final CompletableFuture<S> result = new CompletableFuture<>();

  private AsyncLoop(Step<S> step) {
    this.step = step;
  }

  /** Completes with the last value, or with the first failure. */
  public static <S> CompletableFuture<S> run(CompletableFuture<S> first, Step<S> step) {
    AsyncLoop<S> loop = new AsyncLoop<>(step);
    loop.resume(first);
    return loop.result;
  }

  private void resume(CompletableFuture<S> from) {
    try {
      CompletableFuture<S> next = from;
      while (next.isDone()) {
        S last = next.join();
        next = step.after(last);
        if (next == null) {
          result.complete(last);
          return;
        }
      }
      CompletableFuture<S> pending = next;
      pending.whenComplete((value, failure) -> resume(pending));
    } catch (RuntimeException | Error failure) {
      result.completeExceptionally(failure);
    }
  }
}
