package dev.agentresilience.task;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Repeats a step that does not block, each time after the wait that the last one asked for. */
final class PeriodicJob {
  private static final Log log = LogFactory.getLog(PeriodicJob.class);

  private final Timekeeper time;
  private final Duration afterFailure;
  private final Supplier<CompletableFuture<Duration>> step;
  private @Nullable Future<?> timer;
  private volatile boolean stopped;

  PeriodicJob(Timekeeper time, Duration afterFailure, Supplier<CompletableFuture<Duration>> step) {
    this.time = time;
    this.afterFailure = afterFailure;
    this.step = step;
  }

  void run() {
    if (stopped) {
      return;
    }
    CompletableFuture.completedFuture(step)
        .thenCompose(Supplier::get)
        .whenComplete(
            (wait, failure) -> {
              // The store logs its own outages, once.
              if (failure != null && !(failure.getCause() instanceof StoreUnavailableException)) {
                log.error("The task scheduler failed, and will try again", failure);
              }
              runIn(failure == null ? wait : afterFailure);
            });
  }

  private synchronized void runIn(Duration wait) {
    if (!stopped) {
      timer = time.schedule(Timekeeper.nanosOf(wait), this::run);
    }
  }

  synchronized void stop() {
    stopped = true;
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
