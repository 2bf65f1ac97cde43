package dev.agentresilience.sample.provider;

/** A call of one of the agent's tools, which all take an article. */
record ToolUse(String name, String sku) {}
