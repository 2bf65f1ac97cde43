package dev.agentresilience.call;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tells which tool the attempt in progress belongs to. Each answer is null outside an attempt. */
public final class CurrentOperation {
  private CurrentOperation() {}

  public static @Nullable ToolSpec onThisThread() {
    return OpenRun.skipClosed() instanceof CallerContext context ? of(context) : null;
  }

  /** That of the attempt which a Reactor context carries, or else this thread's. */
  public static @Nullable ToolSpec in(Function<Object, @Nullable Object> context) {
    return context.apply(CallerContextAccessor.KEY)
            instanceof CallerContextAccessor.Captured captured
        ? of(captured.frame())
        : onThisThread();
  }

  private static @Nullable ToolSpec of(CallerContext context) {
    Attempt attempt = context.attempt();
    return attempt == null ? null : attempt.call.operation.spec;
  }
}
