package dev.agentresilience.call.context;

import dev.agentresilience.ToolCall;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** An attempt, as far as a context must know the one that its thread works for. */
public interface EnclosingAttempt {

  @Nullable Run run();

  @Nullable Place place();

  boolean endedInTime();

  /** The attempt as the tool's own code sees it. */
  ToolCall asToolCall();
}
