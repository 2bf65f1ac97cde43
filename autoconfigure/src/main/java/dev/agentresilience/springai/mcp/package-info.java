/** The tools of the application's MCP server, and the results of other servers' tools. */
@NullMarked
package dev.agentresilience.springai.mcp;

import org.jspecify.annotations.NullMarked;
