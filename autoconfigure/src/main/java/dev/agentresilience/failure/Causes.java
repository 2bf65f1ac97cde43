package dev.agentresilience.failure;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads cause chains, which may be long or circular. */
public final class Causes {
  private static final int MAX_SUPPRESSED = 16;

  private Causes() {}

  /** The failure and its causes, outermost first. */
  public static Stream<Throwable> of(@Nullable Throwable failure) {
    return FailureTree.chainOf(failure).stream();
  }

  /** The failure without the wrappers that futures put around it. */
  public static Throwable unwrap(Throwable failure) {
    return of(failure).filter(cause -> !isFromFuture(cause)).findFirst().orElse(failure);
  }

  /** An interrupt that a future or a composite error reports was another thread's. */
  public static boolean isInterrupt(Throwable failure) {
    return of(failure)
        .takeWhile(cause -> !isFromFuture(cause) && !FailureTree.isComposite(cause))
        .anyMatch(InterruptedException.class::isInstance);
  }

  /** Whether the very instance is the failure or one of its causes. */
  public static boolean contains(Throwable failure, Throwable instance) {
    return of(failure).anyMatch(link -> isSame(link, instance));
  }

  private static boolean isFromFuture(Throwable failure) {
    return failure instanceof CompletionException || failure instanceof ExecutionException;
  }

  /** A tool may throw one instance again and again, which must not grow without end. */
  public static void suppress(@Nullable Throwable first, @Nullable Throwable later) {
    if (first != null
        && later != null
        && !isSame(first, later)
        && first.getSuppressed().length < MAX_SUPPRESSED) {
      first.addSuppressed(later);
    }
  }

  @SuppressWarnings("ReferenceEquality") // Equal failures may still come from different calls.
  public static boolean isSame(@Nullable Object one, @Nullable Object other) {
    return one == other;
  }
}
