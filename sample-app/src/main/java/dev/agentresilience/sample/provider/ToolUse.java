package dev.agentresilience.sample.provider;

import tools.jackson.databind.JsonNode;

/** A call of one of the agent's tools. */
record ToolUse(String name, JsonNode arguments) {}
