package dev.agentresilience;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An effect that may or may not have happened. */
public interface UnknownOutcome {

  /** What {@link Outcomes} takes to settle it. */
  String id();

  String tool();

  String key();

  /** The tenant, or null where the application has no {@link AgentScope}. */
  @Nullable String scope();

  Instant since();
}
