package dev.agentresilience.test.shop;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import org.springframework.stereotype.Component;

/** A tool that is declared on an interface. */
interface Stock {
  @AgentTool(effect = Effect.NONE)
  int attemptSeen();

  @Component
  class Warehouse implements Stock {
    @Override
    public int attemptSeen() {
      return ToolCall.current().attempt();
    }
  }
}
