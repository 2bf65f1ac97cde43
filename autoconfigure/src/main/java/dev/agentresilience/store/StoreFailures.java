package dev.agentresilience.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Finds a store's failure inside the exceptions that futures and drivers wrap it in. */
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

  /** Whether Redis refused with this code, however the driver has wrapped that. */
  public static boolean redisRefusedWith(String code, Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = cause.getMessage();
      if (message != null && message.startsWith(code)) {
        return true;
      }
    }
    return false;
  }
}
