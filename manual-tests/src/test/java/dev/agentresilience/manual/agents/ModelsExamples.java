package dev.agentresilience.manual.agents;

import org.springframework.ai.chat.client.ChatClient;

/** The examples of docs/models.md. */
class ModelsExamples {
  String summarise(ChatClient chat, String ticket) {
    String summary = chat.prompt("Summarise: " + ticket).call().content();
    return summary;
  }
}
