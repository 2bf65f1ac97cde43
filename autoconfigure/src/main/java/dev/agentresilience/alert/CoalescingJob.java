package dev.agentresilience.alert;

import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Runs one job off the caller's thread, never twice at once, and again if it was woken meanwhile.
 */
final class CoalescingJob {
  private static final Log log = LogFactory.getLog(CoalescingJob.class);

  private final Executor threads;
  private final Runnable job;
  private boolean busy;
  private boolean wanted;

  CoalescingJob(Executor threads, Runnable job) {
    this.threads = threads;
    this.job = job;
  }

  void wake() {
    synchronized (this) {
      wanted = true;
      if (busy) {
        return;
      }
      busy = true;
    }
    threads.execute(this::work);
  }

  private void work() {
    while (takeWork()) {
      try {
        job.run();
      } catch (RuntimeException | Error unexpected) {
        log.error("Work on alerts failed, and is tried again", unexpected);
      }
    }
  }

  private synchronized boolean takeWork() {
    busy = wanted;
    wanted = false;
    notifyAll();
    return busy;
  }

  /** Waits until the job is idle, or until a reading of {@link System#nanoTime()}. */
  synchronized void awaitIdle(long deadline) throws InterruptedException {
    while (busy && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }
}
