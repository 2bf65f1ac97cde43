package dev.agentresilience.effect;

import dev.agentresilience.UnknownOutcome;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the list of unknown outcomes. Its {@code since} and {@code id} are its place there.
 */
public record StoredOutcome(
    String id, String tool, String key, @Nullable String scope, Instant since)
    implements UnknownOutcome {}
