package dev.agentresilience.call;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** What a thread works for, and so what a call made on it inherits. */
interface CallerContext extends CurrentContext.Binding {
  /** Another application context has its own clock and domains, so its frame counts as none. */
  static @Nullable CallerContext current(Engine engine) {
    return OpenRun.skipClosed() instanceof CallerContext context && context.engine() == engine
        ? context
        : null;
  }

  Engine engine();

  @Nullable Run run();

  @Nullable Attempt attempt();

  @Override
  default @Nullable Object toolCall() {
    Attempt attempt = attempt();
    return attempt == null ? null : new CurrentToolCall(attempt);
  }

  @Override
  default @Nullable Object agentRun() {
    return RunHandle.current();
  }

  /** The frame that brought the work to this thread from another, if one did. */
  @Nullable PropagatedContext carried();
}
