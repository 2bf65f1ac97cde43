package dev.agentresilience.agent;

import org.jspecify.annotations.Nullable;

/**
 * How a model's tool call ended: with a result, or else with what was thrown.
 *
 * @param message all that the model is told of the failure; null if the adapter needs none
 * @param ending what the conversation ends with; null if the model goes on
 */
public record ToolReply<R>(
    @Nullable R result,
    @Nullable Throwable thrown,
    @Nullable String message,
    @Nullable RuntimeException ending) {}
