package dev.agentresilience.quota.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Asks for news of the other processes at a short gap while calls are made. An idle process asks
 * only often enough to stay counted, and its next call waits for one poll.
 */
final class PeerPolls {
  private static final long IDLE_AFTER = 2 * Micros.MINUTE;
  private static final long IDLE_GAP = 5 * Micros.SECOND;

  private final Timekeeper time;
  private final Supplier<CompletableFuture<Boolean>> poll;
  private final PeriodicJob job;

  /** A call only sets this, since a reading of the clock would slow every call. */
  private volatile boolean called = true;

  private volatile boolean idle;
  private volatile long answeredAt = Micros.LONG_AGO;
  private long calledAt;
  private CompletableFuture<?> catchingUp = completedFuture(true);

  /** A poll tells whether the store has answered, and never fails. */
  PeerPolls(Timekeeper time, Duration gap, Supplier<CompletableFuture<Boolean>> poll) {
    this.time = time;
    this.poll = poll;
    job = PeriodicJob.ofAsync(time, gap, () -> isDue() ? pollNow() : completedFuture(true));
  }

  PeriodicJob job() {
    return job;
  }

  private synchronized boolean isDue() {
    long now = Micros.now(time);
    if (called) {
      called = false;
      calledAt = now;
    } else if (now - calledAt >= IDLE_AFTER) {
      idle = true;
    }
    return !idle || now - answeredAt >= IDLE_GAP;
  }

  private CompletableFuture<?> pollNow() {
    return poll.get()
        .thenAccept(answered -> answeredAt = answered ? Micros.now(time) : Micros.LONG_AGO);
  }

  /** Notes a call, and tells whether that may go by what is known. */
  boolean noteCall() {
    if (!called) {
      called = true;
    }
    return !idle;
  }

  /** Ends the idleness with one poll, which callers share. */
  CompletableFuture<?> catchUp() {
    CompletableFuture<Boolean> start = new CompletableFuture<>();
    CompletableFuture<?> shared;
    synchronized (this) {
      if (idle && catchingUp.isDone()) {
        catchingUp = start.thenCompose(now -> pollNow()).thenRun(this::wake);
      }
      shared = catchingUp;
    }
    // Outside the lock, since the store may answer on this thread.
    start.complete(true);
    return shared;
  }

  private synchronized void wake() {
    called = true;
    idle = false;
  }
}
