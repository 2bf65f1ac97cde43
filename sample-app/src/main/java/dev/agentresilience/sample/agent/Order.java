package dev.agentresilience.sample.agent;

/** An order that the order service has accepted. */
public record Order(String number, String quoteId) {}
