package dev.agentresilience.effect;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * A domain's {@code idempotency} keys.
 *
 * @param retention How long the result of an effect is kept for replay.
 * @param lease How long after its last sign of life the owner of an effect counts as gone.
 * @param settle How long after an attempt a reconcile must begin for its "not applied" to be
 *     believed.
 * @param remoteWindow How long the other side remembers the key of a KEYED effect.
 * @param maxResultSize Largest result that is stored for replay.
 * @param header HTTP header that carries the key of a KEYED attempt, such as Idempotency-Key. If
 *     unset, none is sent.
 */
public record EffectSettings(
    @DefaultValue("7d") @Range(min = "1ms", max = "3650d") Duration retention,
    @DefaultValue("30s") @Range(min = "1ms", max = "365d") Duration lease,
    @DefaultValue("30s") @Range(min = "0", max = "365d") Duration settle,
    @DefaultValue("24h") @Range(min = "0", max = "3650d") Duration remoteWindow,
    @DefaultValue("256KB") @Range(min = "0B", max = "256MB") DataSize maxResultSize,
    @Format(Format.Kind.HEADER_NAME) @Nullable String header) {}
