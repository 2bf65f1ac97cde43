package dev.agentresilience.sample.agent;

/** The list price of one unit, and whether it came from the cache in place of the catalog. */
public record Price(long cents, boolean cached) {}
