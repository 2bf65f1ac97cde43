package dev.agentresilience.call.threads;

import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A pool that stays small in a burst, and doubles while it stands still. Its tasks run the code
 * that follows a call, and where that blocks on another call, the other's retry and its timeout
 * would queue behind it for ever.
 */
final class GrowingPool extends ThreadPoolExecutor {
  private static final int USUAL_THREADS = 32;
  private static final int MOST_THREADS = 1_024;
  private static final long STANDSTILL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Timekeeper time;
  private final AtomicLong submitted = new AtomicLong();
  private final AtomicLong finished = new AtomicLong();
  private final AtomicBoolean watching = new AtomicBoolean();

  GrowingPool(Timekeeper time, ThreadFactory threads) {
    super(USUAL_THREADS, MOST_THREADS, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    this.time = time;
    allowCoreThreadTimeOut(true);
  }

  @Override
  public void execute(Runnable task) {
    submitted.incrementAndGet();
    super.execute(task);
    watchIfCrowded();
  }

  @Override
  protected void afterExecute(Runnable task, @Nullable Throwable thrown) {
    finished.incrementAndGet();
  }

  private boolean isCrowded() {
    return submitted.get() - finished.get() > USUAL_THREADS;
  }

  private void watchIfCrowded() {
    if (isCrowded() && watching.compareAndSet(false, true)) {
      long finishedBefore = finished.get();
      time.schedule(STANDSTILL_NANOS, () -> resize(finishedBefore));
    }
  }

  private void resize(long finishedBefore) {
    try {
      if (!isCrowded()) {
        setCorePoolSize(USUAL_THREADS);
      } else if (finished.get() == finishedBefore && !getQueue().isEmpty()) {
        setCorePoolSize(Math.min(MOST_THREADS, 2 * Math.max(USUAL_THREADS, getPoolSize())));
      }
    } finally {
      watching.set(false);
      watchIfCrowded();
    }
  }
}
