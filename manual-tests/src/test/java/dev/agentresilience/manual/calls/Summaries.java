package dev.agentresilience.manual.calls;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import org.springframework.ai.chat.client.ChatClient;

/** The examples of docs/quotas.md and docs/budgets.md. */
class Summaries {
  record Answer(String text, long inputTokens, long outputTokens) {}

  interface Client {
    Answer summarise(String text);
  }

  private final Client client;

  Summaries(Client client) {
    this.client = client;
  }

  @AgentTool(domain = "summaries", effect = Effect.NONE, tokens = "#text")
  public String summarise(String text) {
    Answer answer = client.summarise(text);
    ToolCall.current().recordUsage(answer.inputTokens(), answer.outputTokens());
    return answer.text();
  }

  @SuppressWarnings("try") // The run is bound to the thread, so the block need not name it.
  static String answer(
      AgentResilience resilience, ChatClient chat, String requestId, String question) {
    try (AgentRun run = resilience.openRun(requestId)) {
      return chat.prompt(question).call().content();
    }
  }
}
