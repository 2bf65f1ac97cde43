/**
 * Reads the application's byte code at start-up, to find calls that would bypass a tool's proxy.
 */
@NullMarked
package dev.agentresilience.tool.bytecode;

import org.jspecify.annotations.NullMarked;
