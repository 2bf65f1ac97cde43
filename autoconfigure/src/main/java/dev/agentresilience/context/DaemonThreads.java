package dev.agentresilience.context;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.ClassUtils;

/** Daemon threads that do not inherit the tenant or the user of whichever call starts them. */
public final class DaemonThreads {
  private DaemonThreads() {}

  /** Call it at start-up: the threads get the class loader of this method's caller. */
  public static ThreadFactory named(String prefix) {
    AtomicInteger count = new AtomicInteger();
    ClassLoader application = ClassUtils.getDefaultClassLoader();
    return task -> {
      Thread thread = new Thread(null, task, prefix + count.incrementAndGet(), 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(application);
      return thread;
    };
  }
}
