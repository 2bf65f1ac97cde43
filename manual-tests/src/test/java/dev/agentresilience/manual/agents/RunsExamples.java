package dev.agentresilience.manual.agents;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import java.time.LocalDate;
import org.springframework.ai.chat.client.ChatClient;

/** The examples of docs/runs.md. */
class RunsExamples {
  private ChatClient chat;
  private Object refundTools;

  @AgentTask
  public String ticket(String text) throws Exception {
    LocalDate today = AgentRun.current().step("today", LocalDate.class, LocalDate::now);
    return chat.prompt("It is " + today + ". " + text).tools(refundTools).call().content();
  }

  String quote(AgentResilience resilience, String requestId, String question) {
    try (AgentRun run = resilience.openDurableRun("quote-" + requestId)) {
      return chat.prompt(question).call().content();
    }
  }

  void triage(String question) {
    chat.prompt(question).advisors(a -> a.param(AgentRun.STEP, "triage")).call().content();
  }
}
