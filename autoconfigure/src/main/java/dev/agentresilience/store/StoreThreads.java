package dev.agentresilience.store;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The store's own threads. They exist only while there is work, and carry no transaction. */
final class StoreThreads {

  private StoreThreads() {}

  static ExecutorService pool(String name, int size) {
    CustomizableThreadFactory threads = new CustomizableThreadFactory("agent-store-" + name + "-");
    threads.setDaemon(true);
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(StoreGate.MAX_IN_FLIGHT),
            threads);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
