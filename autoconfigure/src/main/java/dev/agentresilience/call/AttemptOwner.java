package dev.agentresilience.call;

import dev.agentresilience.call.spec.Invocation;
import org.jspecify.annotations.Nullable;

/** Whoever started an attempt, and decides what follows it. */
public interface AttemptOwner {

  /** Called after admission. It starts the attempt or refuses it. */
  default Step admitted(Attempt attempt) {
    return attempt.call().effect().beforeBody(attempt);
  }

  /** Called when nothing can refuse the attempt any more. */
  default void starting() {}

  /** Invokes the application's code. */
  default @Nullable Object invoke(Invocation invocation) throws Throwable {
    return invocation.run();
  }

  Step succeeded(Call call, @Nullable Object value);

  Step failed(Call call, AttemptFailure failure);

  /** Whether nobody wants the result any more. */
  default boolean isStopped(Call call) {
    return call.isStopped();
  }

  /** Whether a blocked caller's thread is there to invoke the body. */
  default boolean holdsThread(Call call) {
    return call.holdsThread();
  }
}
