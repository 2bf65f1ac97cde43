package dev.agentresilience.springai.mcp;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ResponseReader;
import dev.agentresilience.failure.Verdict;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import org.jspecify.annotations.Nullable;

/** Reads the result that a tool passes on from an MCP client, where a failure is a value. */
public final class McpResultReader implements ResponseReader {
  /** MCP says neither whether a retry could help nor whether anything happened. */
  private static final Verdict TOOL_ERROR =
      new Verdict(Failure.Kind.PERMANENT, null, false, false, "MCP tool error");

  @Override
  public Class<?> type() {
    return CallToolResult.class;
  }

  @Override
  public @Nullable ErrorResponse errorIn(Object response) {
    return null;
  }

  @Override
  public @Nullable Verdict verdictOn(Object response) {
    return Boolean.TRUE.equals(((CallToolResult) response).isError()) ? TOOL_ERROR : null;
  }

  @Override
  public void discard(Object response) {}
}
