package dev.agentresilience.engine;

import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.ToolSpec;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tells which tool the attempt in progress belongs to. Each answer is null outside an attempt. */
public final class CurrentOperation {

  private CurrentOperation() {}

  public static @Nullable ToolSpec onThisThread() {
    return of(CallerContext.onThisThread());
  }

  /** That of the attempt which a Reactor context carries, or else this thread's. */
  public static @Nullable ToolSpec in(Function<Object, @Nullable Object> reactorContext) {
    CallerContext carried = PropagatedContext.in(reactorContext);
    return carried == null ? onThisThread() : of(carried);
  }

  private static @Nullable ToolSpec of(@Nullable CallerContext context) {
    Attempt attempt = Attempt.in(context);
    return attempt == null ? null : attempt.call().spec();
  }
}
