package dev.agentresilience.sample.provider;

import java.util.Map;

/**
 * What a request tells the model, in either protocol.
 *
 * @param question all that the user said
 * @param results what each tool call so far returned
 */
record Conversation(String question, Map<ToolUse, String> results) {}
