package dev.agentresilience.store;

import dev.agentresilience.context.DaemonThreads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The store's own threads. They exist only while there is work, and carry no transaction. */
final class StoreThreads {

  private StoreThreads() {}

  static ExecutorService pool(String name, int size) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(RequestQueue.MOST_WAITING),
            DaemonThreads.named("agent-store-" + name + "-"));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
