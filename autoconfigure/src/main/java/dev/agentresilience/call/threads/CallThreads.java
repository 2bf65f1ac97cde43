package dev.agentresilience.call.threads;

import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.context.DaemonThreads;
import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The library's threads. Each pool starts them on demand and ends them when they are idle. */
public final class CallThreads implements AutoCloseable {
  /** Bodies that have left their caller's thread. The bulkheads bound their number. */
  private final ThreadPoolExecutor bodies = ThreadPools.onDemand("agent-attempt-");

  /**
   * Fallbacks and reconcile methods that may block. They hold no permit, so the pool bounds them.
   */
  private final ThreadPoolExecutor fallbacks =
      ThreadPools.fixed("agent-fallback-", 100, Integer.MAX_VALUE);

  /** Calls that go on after a wait, so that no user's code runs on a timer or I/O thread. */
  private final ThreadPoolExecutor resumed;

  private final Timekeeper time;

  public CallThreads(Timekeeper time) {
    this.time = time;
    resumed = new GrowingPool(time, DaemonThreads.named("agent-resume-"));
  }

  public void run(AttemptTarget target, Runnable task) {
    time.track(target.isBody() ? bodies : fallbacks).execute(task);
  }

  public void resume(Runnable task) {
    time.track(resumed).execute(task);
  }

  /** Ends idle threads at once. The pools stay open, so that a call that is still out can end. */
  @Override
  public void close() {
    Stream.of(bodies, fallbacks, resumed)
        .forEach(pool -> pool.setKeepAliveTime(1, TimeUnit.MILLISECONDS));
  }
}
