package dev.agentresilience.manual.agents;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.stereotype.Component;

/** The examples of docs/tasks.md. */
class TasksExamples {
  @Component
  static class RefundTools {
    private final Bank bank;

    RefundTools(Bank bank) {
      this.bank = bank;
    }

    @Tool(description = "Refunds an order")
    @AgentTool(effect = Effect.ONCE, key = "#orderId", approveWhen = "#cents > 50000")
    public String refund(String orderId, long cents) {
      return bank.refund(orderId, cents);
    }
  }

  @Component
  static class SupportAgent {
    private final ChatClient chat;
    private final RefundTools refundTools;

    SupportAgent(ChatClient.Builder builder, RefundTools refundTools) {
      this.chat = builder.build();
      this.refundTools = refundTools;
    }

    @AgentTask
    public String ticket(String text) {
      return chat.prompt(text).tools(refundTools).call().content();
    }
  }

  static void submit(AgentTasks tasks) {
    tasks.submit("ticket", "ticket-7", "Order o-1 arrived broken"); // the AgentTasks bean
  }

  static void approve(Approvals approvals) {
    approvals.approve(approvals.pending().get(0).id(), "ada"); // the Approvals bean
  }
}
