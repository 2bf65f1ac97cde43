package dev.agentresilience.time;

import dev.agentresilience.context.DaemonThreads;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Real time, with one timer thread that exists only while something is scheduled. */
public final class SystemTimekeeper implements Timekeeper, AutoCloseable {

  private static final Log log = LogFactory.getLog(SystemTimekeeper.class);

  private final long origin = System.nanoTime();
  private final ScheduledThreadPoolExecutor timer;

  public SystemTimekeeper() {
    timer =
        new ScheduledThreadPoolExecutor(
            1, DaemonThreads.named("agent-timer-"), new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    timer.setKeepAliveTime(5, TimeUnit.SECONDS);
    timer.allowCoreThreadTimeOut(true);
  }

  @Override
  public long nanos() {
    return System.nanoTime() - origin;
  }

  @Override
  public Instant now() {
    return Instant.now();
  }

  @Override
  public Future<?> schedule(long delayNanos, Runnable task) {
    return timer.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
  }

  private static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error unexpected) {
      // Nobody reads a timer's future, so the fault would otherwise vanish.
      log.error("A timer task failed", unexpected);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
