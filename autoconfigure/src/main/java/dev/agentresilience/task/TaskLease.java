package dev.agentresilience.task;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.SerialQueue;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import dev.agentresilience.store.Stored;
import dev.agentresilience.time.PeriodicJob;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One worker's lease on a task run. Each of its revisions starts with its token, so it knows a
 * write of its own whose reply was lost, and changes nothing once another worker has taken over.
 * Once it has met a cancellation of its run, every write only renews the lease on that.
 */
final class TaskLease {
  private static final long REWRITE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final TaskRecords records;
  private final Timekeeper time;

  private final Duration length;
  private final long lengthNanos;
  private final String token = UUID.randomUUID().toString();
  private final AtomicLong writes = new AtomicLong();
  private final SerialQueue queue = new SerialQueue();
  private final AtomicBoolean renewing = new AtomicBoolean();
  private volatile Stored<TaskRecord> stored;
  private volatile long confirmedAt;
  private volatile boolean ended;
  private volatile boolean cancelled;
  private volatile @Nullable PeriodicJob checks;

  TaskLease(TaskRecords records, Timekeeper time, Stored<TaskRecord> run, Duration length) {
    this.records = records;
    this.time = time;
    this.length = length;
    lengthNanos = Timekeeper.nanosOf(length);
    stored = run;
  }

  /**
   * Claims the task run, and renews the claim until {@link #end}. Where the store does not answer,
   * the future fails, and {@link #end} undoes a claim that arrived.
   *
   * @param lost called when the body must stop, before another worker can start
   */
  CompletableFuture<Boolean> acquire(TaskRecord running, Runnable lost) {
    Content<TaskRecord> claim = TaskRecords.contentOf(running, length);
    long sent = time.nanos();
    return send(claim, nextRevision())
        .thenApply(
            held -> {
              if (held) {
                confirmedAt = sent;
                PeriodicJob job =
                    PeriodicJob.of(time, length.dividedBy(24), () -> check(claim, lost))
                        .missingNoRound();
                checks = job;
                job.startAfter(length.dividedBy(3));
              }
              return held;
            });
  }

  /** False also where this process was frozen for so long that it cannot be sure. */
  boolean isSafe() {
    return time.nanos() - confirmedAt < lengthNanos / 6 * 5;
  }

  /** By the timer alone, so that the body is stopped in time however long the store takes. */
  private void check(Content<TaskRecord> claim, Runnable lost) {
    if (!isSafe()) {
      lost.run();
    }
    renewIfDue(claim, lost);
  }

  private void renewIfDue(Content<TaskRecord> claim, Runnable lost) {
    if (time.nanos() - confirmedAt < lengthNanos / 3 || !renewing.compareAndSet(false, true)) {
      return;
    }
    long sent = time.nanos();

    queue
        .take(() -> ended ? completedFuture(true) : send(claim, nextRevision()))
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
   * whether the task run was still this worker's, and never fails.
   */
  CompletableFuture<Boolean> end(TaskRecord next, Duration span) {
    stopRenewing();
    CompletableFuture<Boolean> written = new CompletableFuture<>();
    writeUntilAnswered(next, span, nextRevision(), written);
    return written;
  }

  /** The stored run, if a write has found it cancelled under this lease. */
  @Nullable Stored<TaskRecord> cancelledRun() {
    return cancelled ? stored : null;
  }

  void stopRenewing() {
    ended = true;
    PeriodicJob job = checks;
    if (job != null) {
      job.stop();
    }
  }

  private void writeUntilAnswered(
      TaskRecord next, Duration span, String revision, CompletableFuture<Boolean> written) {
    Content<TaskRecord> last = TaskRecords.contentOf(next, span);
    queue
        .take(() -> send(last, revision))
        .whenComplete(
            (held, outage) -> {
              if (outage == null) {
                records.tenants().stored(next, span).thenRun(() -> written.complete(held));
              } else {
                // Waiting for room would let the lease run out, and finished work start again.
                if (next.storedResult() != null
                    && StoreUnavailableException.troubleOf(StoreFailures.unwrap(outage))
                        == Trouble.FULL) {
                  next.loseResult("the store was full");
                }
                time.schedule(
                    REWRITE_NANOS, () -> writeUntilAnswered(next, span, revision, written));
              }
            });
  }

  private CompletableFuture<Boolean> send(Content<TaskRecord> content, String revision) {
    return records
        .replace(
            stored,
            cancelled ? TaskRecords.contentOf(stored.requireValue(), length) : content,
            revision)
        .thenCompose(
            reply -> {
              boolean cancelledNow = !reply.written() && isCancelledUnderThis(reply);
              if (!cancelledNow && (!reply.exists() || !reply.revision().startsWith(token))) {
                return completedFuture(false);
              }
              stored = reply;
              if (cancelledNow) {
                cancelled = true;
              }
              return reply.written() ? completedFuture(true) : send(content, revision);
            });
  }

  private boolean isCancelledUnderThis(StoreReply<TaskRecord> reply) {
    TaskRecord run = reply.value();
    return run != null && run.stoppingUnder != null && run.stoppingUnder.startsWith(token);
  }

  private String nextRevision() {
    return token + "." + writes.incrementAndGet();
  }
}
