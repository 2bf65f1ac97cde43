package dev.agentresilience.call;

import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ToolSpec;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How a test follows calls, and puts faults into them. An application has none. */
public interface CallInterceptor {

  /** The outermost stage of a tool or model. */
  CallStage stageFor(ToolSpec spec);

  /** Invokes an attempt's body, fallback or reconcile method. */
  @Nullable Object invoke(Attempt attempt, Invocation code) throws Throwable;

  /** The call no longer waits for what the attempt invoked, which has outlived its timeout. */
  void leftBehind(Attempt attempt);

  /** What the attempt invoked has ended, or was never invoked. */
  void ended(Attempt attempt);

  /** The call waits for a timer, or in a queue. */
  void waits(Call call, CompletableFuture<?> wait);
}
