package dev.agentresilience.effect;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A domain's {@code idempotency} keys.
 *
 * @param header the HTTP header that carries a {@code KEYED} attempt's key, or null to send none
 */
public record EffectSettings(
    Duration retention,
    Duration lease,
    Duration settle,
    Duration remoteWindow,
    long maxResultBytes,
    @Nullable String header) {}
