package dev.agentresilience.providers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.model.Guarded;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.ScriptedChatModel;
import dev.agentresilience.testing.ModelProvider;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/**
 * Four providers' starters with no key and under a limit on money, of which Google's would refuse
 * to start.
 */
@AgentTest(
    properties = {
      "spring.main.web-application-type=none",
      "spring.config.name=none",
      "agent.resilience.prices.large.input=10",
      "agent.resilience.prices.large.output=50",
      "agent.resilience.spend.limit=100/day"
    })
class ScriptedProvidersTest {

  @Autowired ScriptedChatModel model;

  private static final ModelProvider provider = new ModelProvider();

  @DynamicPropertySource
  static void addresses(DynamicPropertyRegistry properties) {
    for (String name : List.of("anthropic", "openai", "ollama")) {
      properties.add("spring.ai." + name + ".base-url", provider::url);
    }
  }

  @AfterAll
  static void noProviderWasReached() throws IOException {
    provider.close();
    assertThat(provider.requests()).isEmpty();
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {}

  @Test
  void theScriptAnswersForEachChatModel(@Autowired Map<String, ChatModel> beans) {
    model.answer("Hello there.");

    assertThat(beans)
        .containsKeys(
            "anthropicChatModel", "openAiChatModel", "googleGenAiChatModel", "ollamaChatModel");
    for (ChatModel bean : beans.values()) {
      assertThat(bean).isInstanceOf(Guarded.class);
      ChatClient chat = ChatClient.create(bean);
      assertThat(chat.prompt("Hi").call().content()).isEqualTo("Hello there.");
      assertThat(chat.prompt("Hi").stream().content().collectList().block())
          .containsExactly("Hello ", "there.");
    }
    assertThat(model.requests()).isEqualTo(2 * beans.size());
  }

  @Test
  void noEmbeddingModelAsksItsProvider(@Autowired Map<String, EmbeddingModel> beans) {
    assertThat(beans).containsKeys("openAiEmbeddingModel", "ollamaEmbeddingModel");
    assertThat(beans.values()).allSatisfy(bean -> assertThat(bean.embed("Hi")).hasSize(1536));
  }
}
