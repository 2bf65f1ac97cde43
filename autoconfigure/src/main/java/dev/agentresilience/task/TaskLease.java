package dev.agentresilience.task;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One worker's hold on a run. Each of its revisions starts with its token, so it knows a write of
 * its own whose reply was lost, and changes nothing once another worker has taken over.
 */
final class TaskLease {
  private static final long REWRITE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final RecordStore store;
  private final Timekeeper time;
  private final RecordKey key;
  private final Duration length;
  private final long lengthNanos;
  private final String token = TaskRecords.newRevision();
  private final AtomicLong writes = new AtomicLong();
  private final SerialQueue queue = new SerialQueue();
  private final AtomicBoolean renewing = new AtomicBoolean();
  private volatile String revision;
  private volatile long confirmedAt;
  private volatile boolean ended;
  private volatile @Nullable Future<?> timer;

  TaskLease(RecordStore store, Timekeeper time, StoredRecord run, Duration length) {
    this.store = store;
    this.time = time;
    this.length = length;
    lengthNanos = Timekeeper.nanosOf(length);
    key = TaskRecords.keyOfStored(run.id());
    revision = run.revision();
  }

  /**
   * Claims the run, and renews the claim until {@link #end}. Where the store does not answer, the
   * future fails, and {@link #end} undoes a claim that arrived.
   *
   * @param lost called when the body must stop, before another worker can start
   */
  CompletableFuture<Boolean> acquire(TaskRecord running, Runnable lost) {
    Write claim = TaskRecords.write(nextRevision(), running, length);
    long sent = time.nanos();
    return send(claim)
        .thenApply(
            held -> {
              if (held) {
                confirmedAt = sent;
                lookAgainIn(lengthNanos / 3, claim, lost);
              }
              return held;
            });
  }

  /** False also where this process was frozen for so long that it cannot be sure. */
  boolean isSafe() {
    return time.nanos() - confirmedAt < lengthNanos / 6 * 5;
  }

  /** By the timer alone, so that the body is stopped in time however long the store takes. */
  private void lookAgainIn(long nanos, Write claim, Runnable lost) {
    timer =
        time.schedule(
            nanos,
            () -> {
              if (!ended) {
                if (!isSafe()) {
                  lost.run();
                }
                renewIfDue(claim, lost);
                lookAgainIn(lengthNanos / 24, claim, lost);
              }
            });
  }

  private void renewIfDue(Write claim, Runnable lost) {
    if (time.nanos() - confirmedAt < lengthNanos / 3 || !renewing.compareAndSet(false, true)) {
      return;
    }
    long sent = time.nanos();
    Write renewal = new Write(nextRevision(), claim.json(), claim.listing(), null);
    queue
        .take(() -> ended ? completedFuture(true) : send(renewal))
        .thenAccept(
            held -> {
              if (held) {
                confirmedAt = sent;
              } else {
                lost.run();
              }
            })
        .whenComplete((done, outage) -> renewing.set(false));
  }

  /**
   * Stores what comes next, trying for as long as the store is unreachable. The future tells
   * whether the run was still this worker's, and never fails.
   */
  CompletableFuture<Boolean> end(TaskRecord next, Duration span) {
    stopRenewing();
    CompletableFuture<Boolean> stored = new CompletableFuture<>();
    insist(TaskRecords.write(nextRevision(), next, span), stored);
    return stored;
  }

  void stopRenewing() {
    ended = true;
    Future<?> pending = timer;
    if (pending != null) {
      pending.cancel(false);
    }
  }

  private void insist(Write last, CompletableFuture<Boolean> stored) {
    queue
        .take(() -> send(last))
        .whenComplete(
            (held, outage) -> {
              if (outage == null) {
                stored.complete(held);
              } else {
                time.schedule(REWRITE_NANOS, () -> insist(last, stored));
              }
            });
  }

  private CompletableFuture<Boolean> send(Write write) {
    return store
        .compareAndSet(key, revision, write)
        .thenCompose(
            reply -> {
              StoredRecord current = reply.current();
              if (current == null || !current.revision().startsWith(token)) {
                return completedFuture(false);
              }
              revision = current.revision();
              return reply.written() ? completedFuture(true) : send(write);
            });
  }

  private String nextRevision() {
    return token + "." + writes.incrementAndGet();
  }
}
