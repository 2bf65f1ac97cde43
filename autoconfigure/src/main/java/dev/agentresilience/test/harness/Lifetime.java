package dev.agentresilience.test.harness;

import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.run.Run;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ends one process and begins the next, inside one JVM, and tells whether a thread works for one
 * that has ended. The store and every guard ask that, and do nothing for such a thread.
 */
final class Lifetime {
  /** In real time, for a body that ignores its interrupt. */
  private static final long NANOS_TO_UNWIND = TimeUnit.SECONDS.toNanos(10);

  private final SkippingClock clock;
  private final Activities activities;
  private final Parts parts;
  private final ExecutorService thread = ThreadPools.fixed("agent-test-restart-", 1, 1_000);

  /** A run keeps its process, since an application's thread can carry it past any restart. */
  private final Map<Run, Integer> processOfRun = Collections.synchronizedMap(new WeakHashMap<>());

  private volatile int process;
  private volatile boolean dead;
  private volatile boolean crashesAtNextRecord;
  private volatile CompletableFuture<?> restart = CompletableFuture.completedFuture(true);
  private volatile @Nullable Thread testsThread;

  /** The library's beans, as a restart sees them. */
  interface Parts {
    void stop();

    /** Called when the old process has unwound. The store cannot be reached yet. */
    void forget();

    void start();
  }

  Lifetime(SkippingClock clock, Parts parts) {
    this.clock = clock;
    this.parts = parts;
    activities = clock.activities();
  }

  void testRunsOnThisThread() {
    testsThread = Thread.currentThread();
  }

  boolean isTestsThread() {
    return Thread.currentThread().equals(testsThread);
  }

  /** The number of the present process. It changes at the instant of a crash. */
  int process() {
    return process;
  }

  /**
   * The test itself is outside every process, unless it is in a call or a run. It waits here for
   * the next process, as a client would.
   */
  boolean isThreadOfDeadProcess() {
    Thread current = Thread.currentThread();
    CallerContext context = CallerContext.onThisThread();
    for (Run run = context == null ? null : context.run(); run != null; run = run.parent()) {
      if (processOfRun.getOrDefault(run, process) != process) {
        return true;
      }
    }
    if (isTestsThread() && !activities.hasCallBegunOn(current)) {
      awaitRestart();
    }
    int seen = process;
    if (dead || activities.isAbandoned(current)) {
      return true;
    }
    for (Run run = context == null ? null : context.run(); run != null; run = run.parent()) {
      processOfRun.putIfAbsent(run, seen);
    }
    return false;
  }

  void requireLiveProcess() {
    if (isThreadOfDeadProcess()) {
      throw new ProcessCrashedError();
    }
  }

  /** Takes effect at once and never waits. It returns what unwinds the thread. */
  ProcessCrashedError crash() {
    endProcess();
    return new ProcessCrashedError();
  }

  private void endProcess() {
    synchronized (activities) {
      if (!dead) {
        replaceProcess(() -> {});
      }
    }
  }

  void crashAtNextRecord() {
    crashesAtNextRecord = true;
  }

  void crashIfRecordIsAwaited() {
    if (crashesAtNextRecord) {
      endProcess();
    }
  }

  /** Does the work between this process and the next, and returns when that has started. */
  void restartWith(Runnable between) {
    replaceProcess(between);
    awaitRestart();
  }

  void awaitRestart() {
    do {
      restart.join();
    } while (isRestarting());
  }

  boolean isRestarting() {
    return !restart.isDone();
  }

  private void replaceProcess(Runnable between) {
    synchronized (activities) {
      die();
      restart = CompletableFuture.runAsync(() -> replace(between), thread);
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock, and only read outside it.
  private void die() {
    synchronized (activities) {
      if (!dead) {
        dead = true;
        process++;
        crashesAtNextRecord = false;
        clock.stop();
      }
    }
  }

  private void replace(Runnable between) {
    // An earlier restart may have ended since this one was asked for.
    die();
    parts.stop();
    activities.crash();
    try {
      activities.awaitEndOrAbandon(NANOS_TO_UNWIND);
    } catch (InterruptedException closed) {
      return;
    }
    between.run();
    parts.forget();
    synchronized (activities) {
      clock.restart();
      dead = false;
    }
    parts.start();
  }

  void close() {
    thread.shutdownNow();
  }
}
