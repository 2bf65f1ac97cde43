package dev.agentresilience.context;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Pools of {@link DaemonThreads} that exist only while there is work. */
public final class ThreadPools {

  private ThreadPools() {}

  /** Has at most this many threads, and rejects work once that many tasks wait. */
  public static ThreadPoolExecutor fixed(String prefix, int threads, int mostWaiting) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(mostWaiting),
            DaemonThreads.named(prefix));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Has a thread for each task, so the caller must bound their number. */
  public static ThreadPoolExecutor onDemand(String prefix) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        3,
        TimeUnit.SECONDS,
        new SynchronousQueue<>(),
        DaemonThreads.named(prefix));
  }
}
