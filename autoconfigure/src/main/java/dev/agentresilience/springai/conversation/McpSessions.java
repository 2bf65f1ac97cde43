package dev.agentresilience.springai.conversation;

import dev.agentresilience.failure.Causes;
import io.modelcontextprotocol.client.McpAsyncClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.mcp.AsyncMcpToolCallback;
import org.springframework.ai.mcp.SyncMcpToolCallback;
import org.springframework.beans.DirectFieldAccessor;

/**
 * Lets a ping find out that a server has forgotten its session, before an effect is sent. The
 * client ends all open calls of a lost session alike, also one that the server has run, so the
 * effect's own failure would prove nothing.
 */
final class McpSessions {
  private McpSessions() {}

  /** The client opens a new session by itself once a request has found the old one lost. */
  static void renewIfLost(Object callback) {
    if (!(callback instanceof SyncMcpToolCallback || callback instanceof AsyncMcpToolCallback)) {
      return;
    }
    try {
      Object client = fieldOf(callback, "mcpClient");
      if (client instanceof McpSyncClient sync && isOverHttp(fieldOf(sync, "delegate"))) {
        sync.ping();
      } else if (client instanceof McpAsyncClient async && isOverHttp(async)) {
        async.ping().block();
      }
    } catch (RuntimeException failure) {
      // Any other fault is the call's to report, unless the attempt is over.
      if (Causes.isInterrupt(failure)) {
        throw failure;
      }
    }
  }

  private static boolean isOverHttp(@Nullable Object client) {
    return fieldOf(client, "transport") instanceof HttpClientStreamableHttpTransport;
  }

  private static @Nullable Object fieldOf(@Nullable Object owner, String name) {
    return owner == null ? null : new DirectFieldAccessor(owner).getPropertyValue(name);
  }
}
