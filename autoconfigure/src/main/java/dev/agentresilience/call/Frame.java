package dev.agentresilience.call;

import dev.agentresilience.context.Current;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** What a thread works for, and so what a call made on it inherits. */
interface Frame extends Current.Binding {
  /** Another application context has its own clock and domains, so its frame counts as none. */
  static @Nullable Frame current(Engine engine) {
    return OpenRun.skipClosed() instanceof Frame frame && frame.engine() == engine ? frame : null;
  }

  Engine engine();

  @Nullable Run run();

  @Nullable Attempt attempt();

  @Override
  default @Nullable Object toolCall() {
    Attempt attempt = attempt();
    return attempt == null ? null : new RunningCall(attempt);
  }

  @Override
  default @Nullable Object agentRun() {
    return RunHandle.current();
  }

  /** The frame that brought the work to this thread from another, if one did. */
  @Nullable CarriedFrame carried();
}
