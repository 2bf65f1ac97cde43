package dev.agentresilience.run;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The {@code run} keys. A null limit is unset. */
public record RunSettings(
    int maxRetries,
    int maxRepeats,
    Duration deadline,
    @Nullable Long maxCalls,
    @Nullable Long maxTokens) {}
