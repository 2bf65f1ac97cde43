package dev.agentresilience.store.backend;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.time.Timekeeper;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Queues a store's requests and ends each in time. Waiting behind others, while the store answers
 * those, is overload and no fault of the store's.
 */
final class StoreRequests {
  /** For how many timeouts a request other than a new effect's may wait for its turn. */
  private static final int LONGEST_WAIT = 10;

  private final long timeout;
  private final Timekeeper time;
  private final RequestQueue queue = new RequestQueue();
  private volatile long answeredAt;

  StoreRequests(long timeout, Timekeeper time) {
    this.timeout = timeout;
    this.time = time;
    answeredAt = time.nanos() - timeout;
  }

  /**
   * Runs the start in the request's turn, or fails the request.
   *
   * @param onFailure runs before the next request starts, which it may want to prevent
   * @return the request's answer, once its place has been passed on
   */
  <T> CompletableFuture<T> add(
      StoreRequest<T> request, boolean newEffect, Runnable start, Consumer<Throwable> onFailure) {
    Deadline deadline = new Deadline(request, newEffect ? 1 : LONGEST_WAIT);
    deadline.checkIn(timeout);
    if (!queue.add(start, newEffect)) {
      deadline.cancel();
      return CompletableFuture.failedFuture(overloaded());
    }
    CompletableFuture<T> ended = new CompletableFuture<>();
    request
        .answer()
        .whenComplete(
            (value, failure) -> {
              deadline.cancel();
              if (failure == null) {
                answeredAt = time.nanos();
                queue.ended(start);
                ended.complete(value);
              } else {
                request.withdraw();
                onFailure.accept(failure);
                queue.ended(start);
                ended.completeExceptionally(failure);
              }
            });
    return ended;
  }

  private static StoreUnavailableException overloaded() {
    return new StoreUnavailableException(
        Trouble.OVERLOADED, "it has more requests than it can answer in time");
  }

  static TimeoutException noAnswer(long waitedNanos) {
    return new TimeoutException(
        "no answer within " + TimeUnit.NANOSECONDS.toMillis(waitedNanos) + " ms");
  }

  private final class Deadline {
    private final StoreRequest<?> request;
    private int timeoutsLeft;
    private @Nullable Future<?> timer;

    Deadline(StoreRequest<?> request, int timeouts) {
      this.request = request;
      timeoutsLeft = timeouts;
    }

    synchronized void checkIn(long nanos) {
      if (!request.answer().isDone()) {
        timer = time.schedule(nanos, this::check);
      }
    }

    synchronized void cancel() {
      if (timer != null) {
        timer.cancel(false);
      }
    }

    private void check() {
      long now = time.nanos();
      OptionalLong sentAt = request.sentAt();
      long unanswered = sentAt.isPresent() ? now - sentAt.getAsLong() : 0;
      if (unanswered >= timeout || now - answeredAt >= timeout) {
        request.answer().completeExceptionally(noAnswer(timeout));
      } else if (sentAt.isEmpty() && --timeoutsLeft == 0 && request.withdraw()) {
        request.answer().completeExceptionally(overloaded());
      } else {
        checkIn(timeout - unanswered);
      }
    }
  }
}
