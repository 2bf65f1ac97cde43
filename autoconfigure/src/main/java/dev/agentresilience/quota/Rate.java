package dev.agentresilience.quota;

import java.time.Duration;

/** At most {@code amount} in any span of length {@code period}. */
public record Rate(long amount, Duration period) {}
