package dev.agentresilience.tool;

/**
 * Something that fails start-up.
 *
 * @param where the property, or the bean and its method
 */
public record Mistake(String where, String cause, String fix) {}
