package dev.agentresilience.testing;

import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Time that moves only when a test moves it. Due tasks run on the thread that does so. */
public class ManualTime implements Timekeeper {

  public static final Instant START = Instant.parse("2026-11-05T12:00:00Z");

  private record Scheduled(long at, long order, Runnable task, CompletableFuture<Void> handle) {}

  private final PriorityQueue<Scheduled> timers =
      new PriorityQueue<>(
          Comparator.comparingLong(Scheduled::at).thenComparingLong(Scheduled::order));
  private volatile long nanos;
  private long scheduled;

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public Instant now() {
    return START.plusNanos(nanos);
  }

  @Override
  public synchronized Future<?> schedule(long delayNanos, Runnable task) {
    Scheduled timer =
        new Scheduled(
            nanos + Math.max(0, delayNanos), scheduled++, task, new CompletableFuture<>());
    timers.add(timer);
    return timer.handle();
  }

  /** Moves time on, running each task at its own moment. */
  public void advance(Duration duration) {
    long end = nanos + duration.toNanos();
    for (Scheduled due = nextDue(end); due != null; due = nextDue(end)) {
      if (due.handle().complete(null)) {
        due.task().run();
      }
    }
  }

  private synchronized Scheduled nextDue(long end) {
    Scheduled due = !timers.isEmpty() && timers.peek().at() <= end ? timers.poll() : null;
    nanos = Math.max(nanos, due == null ? end : due.at());
    return due;
  }

  public synchronized long pendingTimers() {
    return timers.stream().filter(timer -> !timer.handle().isDone()).count();
  }
}
