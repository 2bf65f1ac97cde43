package dev.agentresilience.call;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tells which tool the attempt in progress belongs to. Each answer is null outside an attempt. */
public final class CurrentTool {
  private CurrentTool() {}

  public static @Nullable ToolSpec onThisThread() {
    return OpenRun.skipClosed() instanceof Frame frame ? of(frame) : null;
  }

  /** That of the attempt which a Reactor context carries, or else this thread's. */
  public static @Nullable ToolSpec in(Function<Object, @Nullable Object> context) {
    return context.apply(FrameAccessor.KEY) instanceof FrameAccessor.Captured captured
        ? of(captured.frame())
        : onThisThread();
  }

  private static @Nullable ToolSpec of(Frame frame) {
    Attempt attempt = frame.attempt();
    return attempt == null ? null : attempt.call.tool.spec;
  }
}
