package dev.agentresilience.time;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Repeats a step that does not block. Each wait begins when the step before it has ended. */
public final class PeriodicJob {

  /**
   * Marks a failure that is reported elsewhere, as the store's outages are. Any other is logged.
   */
  public interface AlreadyReported {}

  private static final Log log = LogFactory.getLog(PeriodicJob.class);

  private final Timekeeper time;
  private final Duration afterFailure;
  private final Supplier<CompletableFuture<Duration>> step;
  private final AtomicBoolean started = new AtomicBoolean();
  private @Nullable Future<?> timer;
  private volatile boolean stopped;
  private boolean everyRound;

  private PeriodicJob(
      Timekeeper time, Duration afterFailure, Supplier<CompletableFuture<Duration>> step) {
    this.time = time;
    this.afterFailure = afterFailure;
    this.step = step;
  }

  /** For a step that has ended when it returns. */
  public static PeriodicJob of(Timekeeper time, Duration wait, Runnable step) {
    return new PeriodicJob(
        time,
        wait,
        () -> {
          step.run();
          return completedFuture(wait);
        });
  }

  /** For a step that has ended when its future has. */
  public static PeriodicJob ofAsync(
      Timekeeper time, Duration wait, Supplier<CompletableFuture<?>> step) {
    return new PeriodicJob(time, wait, () -> step.get().thenApply(done -> wait));
  }

  /** For a step whose future says how long to wait. */
  public static PeriodicJob withOwnWaits(
      Timekeeper time, Duration afterFailure, Supplier<CompletableFuture<Duration>> step) {
    return new PeriodicJob(time, afterFailure, step);
  }

  /** For a job that is no poll, and must miss no round where time is skipped. */
  public synchronized PeriodicJob missingNoRound() {
    everyRound = true;
    return this;
  }

  /** Begins the first step on this thread, unless the job has been started or stopped. */
  public void start() {
    if (started.compareAndSet(false, true)) {
      run();
    }
  }

  /** The same on the timer's thread, after a delay. */
  public void startAfter(Duration delay) {
    if (started.compareAndSet(false, true)) {
      runAfter(delay);
    }
  }

  public boolean wasStarted() {
    return started.get();
  }

  /** Begins no further step. A job that has been stopped cannot start again. */
  public synchronized void stop() {
    stopped = true;
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private void run() {
    if (stopped) {
      return;
    }
    completedFuture(step)
        .thenCompose(Supplier::get)
        .whenComplete(
            (wait, failure) -> {
              if (failure != null && !stopped && !(failure.getCause() instanceof AlreadyReported)) {
                log.error("A periodic job failed, and will try again", failure);
              }
              runAfter(failure == null ? wait : afterFailure);
            });
  }

  private synchronized void runAfter(Duration wait) {
    if (!stopped) {
      long nanos = Timekeeper.nanosOf(wait);
      timer = everyRound ? time.schedule(nanos, this::run) : time.schedulePoll(nanos, this::run);
    }
  }
}
