package dev.agentresilience.test.harness;

import dev.agentresilience.context.DaemonThreads;
import dev.agentresilience.test.harness.Activities.Activity;
import dev.agentresilience.test.harness.Activities.Kind;
import dev.agentresilience.time.Timekeeper;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Time that stands still while anything works, and jumps to the next timer when everything waits.
 * So a result does not depend on how fast the machine is.
 *
 * <p>Work may also wait for what the clock cannot see, such as its own timeout. After a long
 * standstill the clock therefore catches up with the time that the work has really taken.
 */
final class SkippingClock implements Timekeeper {
  private static final Log log = LogFactory.getLog(SkippingClock.class);
  private static final long LONGEST_STANDSTILL = TimeUnit.SECONDS.toNanos(10);

  /** Shorter, since the work may be waiting for the very call that waits for the clock. */
  private static final long LONGEST_STANDSTILL_WITH_WAITS = TimeUnit.SECONDS.toNanos(2);

  private static final long DAY = TimeUnit.DAYS.toNanos(1);
  private static final Comparator<Timer> ORDER =
      Comparator.<Timer>comparingLong(timer -> timer.at).thenComparingLong(timer -> timer.number);

  private final AtomicLong nanos = new AtomicLong();
  private final Activities activities = new Activities(nanos::get);
  private final NavigableSet<Timer> timers = new TreeSet<>(ORDER);
  private final NavigableSet<Timer> polls = new TreeSet<>(ORDER);
  private final Thread thread = DaemonThreads.named("agent-test-clock-").newThread(this::work);
  private volatile Instant wallAtZero = Instant.now();
  private long scheduled;
  private boolean stopped;

  private final class Timer extends FutureTask<Boolean> {
    private final long number = scheduled++;
    private final NavigableSet<Timer> queue;
    private long at;

    Timer(long at, Runnable task, NavigableSet<Timer> queue) {
      super(task, true);
      this.at = at;
      this.queue = queue;
    }

    @Override
    public boolean cancel(boolean interrupt) {
      synchronized (activities) {
        queue.remove(this);
      }
      return super.cancel(false);
    }

    @Override
    protected void setException(Throwable unexpected) {
      log.error("A timer task failed", unexpected);
      super.setException(unexpected);
    }
  }

  Activities activities() {
    return activities;
  }

  void open() {
    thread.start();
  }

  void close() {
    thread.interrupt();
  }

  /** Each reading is later than the one before, as those of a real clock are. */
  @Override
  public long nanos() {
    return nanos.incrementAndGet();
  }

  @Override
  public Instant now() {
    return wallAtZero.plusNanos(nanos());
  }

  @Override
  public double jitter() {
    return 0.5;
  }

  @Override
  public Future<?> schedule(long delayNanos, Runnable task) {
    return add(delayNanos, task, timers);
  }

  @Override
  public Future<?> schedulePoll(long delayNanos, Runnable task) {
    return add(delayNanos, task, polls);
  }

  private Timer add(long delayNanos, Runnable task, NavigableSet<Timer> queue) {
    synchronized (activities) {
      Timer timer = new Timer(nanos() + Math.max(0, delayNanos), task, queue);
      queue.add(timer);
      activities.notifyAll();
      return timer;
    }
  }

  @Override
  public CompletableFuture<Boolean> sleep(long delayNanos) {
    synchronized (activities) {
      CompletableFuture<Boolean> woken = Timekeeper.super.sleep(delayNanos);
      noteWait(woken, activities.on(Thread.currentThread()));
      return woken;
    }
  }

  /** Time is skipped until the future is done. */
  void noteWait(CompletableFuture<?> wait, @Nullable Activity waiter) {
    synchronized (activities) {
      if (!stopped) {
        activities.beginWait(wait, waiter);
        return;
      }
    }
    wait.cancel(false);
  }

  @Override
  public Executor track(Executor threads) {
    return task -> {
      Activity job = activities.begin(Kind.JOB);
      try {
        threads.execute(() -> runAs(job, task));
      } catch (RuntimeException | Error rejected) {
        job.end();
        throw rejected;
      }
    };
  }

  /** It runs alone, so what it sees does not depend on a race. */
  @Override
  public Executor trackAsPoll(Executor threads) {
    return task -> schedulePoll(0, task);
  }

  private static void runAs(Activity job, Runnable task) {
    job.runsOn(Thread.currentThread());
    try {
      task.run();
    } finally {
      job.end();
    }
  }

  /** Has every poll look for work at once. */
  void pollNow() {
    synchronized (activities) {
      List<Timer> all = List.copyOf(polls);
      polls.clear();
      all.forEach(poll -> poll.at = 0);
      polls.addAll(all);
      activities.notifyAll();
    }
  }

  /** Returns when nothing is under way or due, or the clock is stopped. */
  void awaitRest() throws InterruptedException {
    synchronized (activities) {
      while (!stopped && (!activities.isEmpty() || due() != null)) {
        activities.wait();
      }
    }
  }

  /** Runs no timer and lets nothing wait, until {@link #restart}. */
  void stop() {
    synchronized (activities) {
      stopped = true;
      activities.notifyAll();
    }
  }

  /** Drops the timers. The polls stay, since a new process would have the same. */
  void restart() {
    synchronized (activities) {
      timers.clear();
      stopped = false;
      activities.notifyAll();
    }
  }

  /**
   * Shows the real date again, which a test compares it with. The monotonic clock goes on to a
   * later day, so that whatever is remembered for a while has been forgotten.
   */
  void reset() {
    nanos.updateAndGet(now -> (now / DAY + 2) * DAY);
    wallAtZero = Instant.now().truncatedTo(ChronoUnit.MILLIS).minusNanos(nanos.get());
  }

  private void work() {
    try {
      while (true) {
        Timer timer;
        Activity firing;
        synchronized (activities) {
          timer = awaitNext();
          timer.queue.remove(timer);
          firing = activities.begin(Kind.JOB);
        }
        runAs(firing, timer);
      }
    } catch (InterruptedException closed) {
      stop();
      activities.crash();
    }
  }

  private Timer awaitNext() throws InterruptedException {
    while (true) {
      if (stopped) {
        activities.wait();
      } else if (activities.allWait()) {
        if (due() == null && activities.hasWaits() && !timers.isEmpty()) {
          moveTo(timers.first().at);
        }
        Timer due = due();
        if (due != null) {
          return due;
        }
        activities.wait();
      } else {
        long left = realNanosUntilNextTimer();
        if (left <= 0) {
          moveTo(timers.first().at);
          return timers.first();
        }
        TimeUnit.NANOSECONDS.timedWait(activities, left);
      }
    }
  }

  private long realNanosUntilNextTimer() {
    if (timers.isEmpty()) {
      return DAY;
    }
    long longest = activities.hasWaits() ? LONGEST_STANDSTILL_WITH_WAITS : LONGEST_STANDSTILL;
    return Math.max(
        longest - activities.standstillNanos(), timers.first().at - activities.readingInRealTime());
  }

  private void moveTo(long at) {
    nanos.accumulateAndGet(at, Math::max);
  }

  private @Nullable Timer due() {
    for (NavigableSet<Timer> queue : List.of(timers, polls)) {
      if (!queue.isEmpty() && queue.first().at <= nanos.get()) {
        return queue.first();
      }
    }
    return null;
  }
}
