package dev.agentresilience.effect;

import org.springframework.core.ResolvableType;

/**
 * What the records need to know of a tool that has an effect.
 *
 * @param resultType the declared result, without its future or {@code Mono}
 * @param keyed whether the other side de-duplicates
 */
public record EffectSpec(
    String name,
    ResolvableType resultType,
    boolean keyed,
    boolean reconciles,
    EffectSettings settings) {}
