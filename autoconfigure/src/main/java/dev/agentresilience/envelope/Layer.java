package dev.agentresilience.envelope;

/**
 * One thing in a domain that multiplies calls.
 *
 * @param name {@code retry}, {@code hedge}, {@code models}, {@code task}, or a name under {@code
 *     inner-layers}
 * @param attempts the first included
 */
public record Layer(String name, CallCount attempts) {}
