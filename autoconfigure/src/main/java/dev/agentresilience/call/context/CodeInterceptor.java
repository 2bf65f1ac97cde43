package dev.agentresilience.call.context;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** How a test puts faults around the code of steps and tasks, which has no guard. */
public interface CodeInterceptor {

  /** An application's, which only runs the code. */
  CodeInterceptor NONE = new CodeInterceptor() {};

  default <T extends @Nullable Object> T step(String name, Callable<T> work) throws Exception {
    return work.call();
  }

  default <T extends @Nullable Object> T task(String name, Callable<T> body) throws Exception {
    return body.call();
  }
}
