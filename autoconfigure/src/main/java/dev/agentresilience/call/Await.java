package dev.agentresilience.call;

import dev.agentresilience.failure.Causes;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** A wait, and what follows it. What follows always runs, so it can give back what was taken. */
public final class Await<T> implements Step {
  /** What is waited for decides what a cancellation may do, and where the call goes on. */
  public enum Kind {
    /** A timer or a queue. */
    DELAY,
    /** A round trip to the store, which is short and cannot be taken back. */
    STORE,
    /** A body that is safe to stop. */
    BODY,
    /** A body with an effect, whose outcome must be recorded even if the caller has gone. */
    EFFECT
  }

  /** The value is null exactly where there is a failure. */
  @FunctionalInterface
  public interface Next<T> {
    Step after(@Nullable T value, @Nullable Throwable failure);
  }

  private final Kind kind;
  private final CompletableFuture<T> future;
  private final Next<T> next;
  private @Nullable Runnable start;

  public Await(Kind kind, CompletableFuture<T> future, Next<T> next) {
    this.kind = kind;
    this.future = future;
    this.next = next;
  }

  public static <T> Await<T> store(CompletableFuture<T> roundTrip, Next<T> next) {
    return new Await<>(Kind.STORE, roundTrip, next);
  }

  public CompletableFuture<T> future() {
    return future;
  }

  /** Whether it goes on without a caller that has stopped waiting. */
  public boolean outlivesCaller() {
    return kind == Kind.EFFECT;
  }

  /** Work that the driver starts only once it listens, because starting it may take long. */
  public Await<T> startedBy(Runnable work) {
    start = work;
    return this;
  }

  public void start() {
    Runnable work = start;
    start = null;
    if (work != null) {
      work.run();
    }
  }

  public void cancel() {
    if (kind == Kind.DELAY || kind == Kind.BODY) {
      future.cancel(false);
    }
  }

  /** Whether it ends on a timer or I/O thread, which users' code must stay off. */
  public boolean endsOnSharedThread() {
    return kind == Kind.DELAY || kind == Kind.STORE;
  }

  public Step resume() {
    T value;
    try {
      value = future.join();
    } catch (CompletionException | CancellationException failure) {
      return next.after(null, Causes.unwrap(failure));
    }
    return next.after(value, null);
  }
}
