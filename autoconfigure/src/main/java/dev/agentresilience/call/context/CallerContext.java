package dev.agentresilience.call.context;

import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** What a thread works for, and so what a call made on it inherits. */
public interface CallerContext extends CurrentContext.Binding {

  /** This thread's, whichever application it belongs to. */
  static @Nullable CallerContext onThisThread() {
    return OpenRun.skipClosed() instanceof CallerContext context ? context : null;
  }

  /** Those of the application that it belongs to. */
  CallerContexts contexts();

  @Nullable Run run();

  @Nullable EnclosingAttempt attempt();

  /** The step of a durable run that the work is nested in, if any. */
  @Nullable Place place();

  /** The context that brought the work to this thread from another, if one did. */
  @Nullable PropagatedContext propagated();

  @Override
  default @Nullable Object toolCall() {
    EnclosingAttempt attempt = attempt();
    return attempt == null ? null : attempt.asToolCall();
  }

  @Override
  default @Nullable Object agentRun() {
    return RunHandle.current();
  }
}
