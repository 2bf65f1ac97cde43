package dev.agentresilience.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** For the callers of a store that may block. */
public final class Replies {
  private Replies() {}

  /** Waits for an answer, which the store's timeout bounds, and throws its failure unwrapped. */
  public static <T> T await(CompletableFuture<T> reply) {
    try {
      return reply.join();
    } catch (CompletionException failed) {
      throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
    }
  }
}
