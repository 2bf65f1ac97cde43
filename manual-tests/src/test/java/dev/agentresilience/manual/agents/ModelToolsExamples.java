package dev.agentresilience.manual.agents;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.springai.RepairAdvisor;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;

/** The examples of docs/model-tools.md. */
class ModelToolsExamples {
  private Bank bank;

  record Verdict(boolean refund, String reason) {}

  @Tool(description = "Refunds an order")
  @AgentTool(effect = Effect.ONCE, key = "#orderId")
  public String refund(String orderId, long cents) {
    if (cents > 100_000) {
      throw new ToolRefusedException("Refund at most 100000 cents");
    }
    return bank.refund(orderId, cents);
  }

  void ask(ChatClient chat, String question, ModelToolsExamples refundTools) {
    chat.prompt(question).tools(refundTools).call().content();
  }

  Verdict judge(ChatClient chat, String question) {
    RepairAdvisor repair = RepairAdvisor.of(Verdict.class);
    Verdict verdict = chat.prompt(question).advisors(repair).call().entity(Verdict.class);
    return verdict;
  }
}
