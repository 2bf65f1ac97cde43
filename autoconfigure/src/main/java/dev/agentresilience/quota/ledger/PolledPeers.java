package dev.agentresilience.quota.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Asks for news of the other processes at a short gap while calls are made. An idle process asks
 * only often enough to stay counted, and its next call waits for one poll.
 */
abstract class PolledPeers implements QuotaPeers {
  private static final long IDLE_AFTER = 2 * Micros.MINUTE;
  private static final long IDLE_GAP = 5 * Micros.SECOND;

  /** After an outage the others need a moment to report back, and must not be thought gone. */
  static final long RECOUNT_FOR = 3 * Micros.SECOND;

  /** How long after its last poll a process is taken for gone. */
  static final Duration COUNTED_FOR = Duration.ofSeconds(10);

  final Timekeeper time;
  final PeriodicJob polls;
  final CompletableFuture<Boolean> firstPoll = new CompletableFuture<>();
  private final String process = UUID.randomUUID().toString();
  private volatile int processes = 1;
  private volatile long failedAt = Micros.LONG_AGO;

  /** A call only sets this, since a reading of the clock would slow every call. */
  private volatile boolean called = true;

  private volatile boolean idle;
  private volatile long answeredAt = Micros.LONG_AGO;
  private long calledAt;
  private CompletableFuture<?> catchingUp = completedFuture(true);

  PolledPeers(Timekeeper time, Duration gap) {
    this.time = time;
    polls = PeriodicJob.ofAsync(time, gap, () -> isDue() ? pollNow() : completedFuture(true));
  }

  /** Reports this process, and counts all that are live. It fails where the store does. */
  abstract CompletableFuture<Integer> poll();

  /** This process's name in the store. */
  public String process() {
    return process;
  }

  @Override
  public int processes() {
    return processes;
  }

  void failed(Throwable failure) {
    failedAt = Micros.now(time);
  }

  boolean hasFailedWithin(long micros) {
    return Micros.now(time) - failedAt < micros;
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
    return poll()
        .handle(
            (counted, failure) -> {
              answeredAt = failure == null ? Micros.now(time) : Micros.LONG_AGO;
              if (failure == null) {
                processes = Math.max(counted, hasFailedWithin(RECOUNT_FOR) ? processes : 1);
              } else {
                failed(failure);
              }
              return firstPoll.complete(true);
            });
  }

  @Override
  public boolean noteCall() {
    if (!called) {
      called = true;
    }
    return !idle;
  }

  /** Ends the idleness with one poll, which callers share. */
  @Override
  public CompletableFuture<?> catchUp() {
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
