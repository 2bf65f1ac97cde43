package dev.agentresilience.springai;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import java.util.List;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Configuration;

/** Spring AI as its starter sets it up, with OpenAI's SDK as the one model. */
@Configuration(proxyBeanMethods = false)
@ImportAutoConfiguration({
  ToolCallingAutoConfiguration.class,
  OpenAiChatAutoConfiguration.class,
  ChatClientAutoConfiguration.class
})
public class ChatApps {

  static ChatClient client(App app) {
    return app.get(ChatClient.Builder.class).build();
  }

  public static String ask(ChatClient.ChatClientRequestSpec request, boolean stream) {
    return stream
        ? request.stream().content().reduce(String::concat).block()
        : request.call().content();
  }

  /** The results of tools in the latest request, oldest first. */
  static List<String> toldToModel(ModelProvider provider) {
    return messages(provider, "tool");
  }

  static List<String> messages(ModelProvider provider, String role) {
    List<ModelProvider.Request> requests = provider.requests();
    return requests
        .get(requests.size() - 1)
        .json()
        .path("messages")
        .valueStream()
        .filter(message -> message.path("role").asString().equals(role))
        .map(message -> message.path("content").asString(""))
        .toList();
  }
}
