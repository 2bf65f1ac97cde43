package dev.agentresilience.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Takes the wrapper that a future adds off the failures of a store. */
public final class StoreFailures {
  private StoreFailures() {}

  /** Waits for an answer, which the store's timeout bounds, and throws its failure unwrapped. */
  public static <T> T await(CompletableFuture<T> reply) {
    try {
      return reply.join();
    } catch (CompletionException failed) {
      throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
    }
  }

  /** The failure behind one that a dependent stage was given. */
  public static @Nullable Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException ? failure.getCause() : failure;
  }
}
