/** What skips time, injects faults and crashes the process under an {@code @AgentTest}. */
@NullMarked
package dev.agentresilience.test.harness;

import org.jspecify.annotations.NullMarked;
