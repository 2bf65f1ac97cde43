package dev.agentresilience.test.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Spending;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.embedding.EmbeddingModel;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** A pool of LangChain4j's models under a limit on money. */
@AgentTest(
    properties = {
      "spring.main.web-application-type=none",
      "agent.resilience.domains.east.preset=model",
      "agent.resilience.domains.west.preset=model",
      "agent.resilience.chat.models[0].bean=east",
      "agent.resilience.chat.models[0].domain=east",
      "agent.resilience.chat.models[0].pool=regions",
      "agent.resilience.chat.models[1].bean=west",
      "agent.resilience.chat.models[1].domain=west",
      "agent.resilience.chat.models[1].pool=regions",
      "agent.resilience.prices.small.input=1",
      "agent.resilience.prices.small.output=5",
      "agent.resilience.prices.large.input=10",
      "agent.resilience.prices.large.output=50",
      "agent.resilience.spend.limit=100/day"
    })
class ScriptedPoolTest {

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired ChatModel chat;

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  static class Application {
    @Bean
    ChatModel east() {
      throw new IllegalStateException("No key");
    }

    @Bean
    ChatModel west() {
      throw new IllegalStateException("No key");
    }

    @Bean
    EmbeddingModel embeddings() {
      throw new IllegalStateException("No key");
    }

    @Bean
    org.springframework.ai.embedding.EmbeddingModel springEmbeddings() {
      throw new IllegalStateException("No key");
    }
  }

  @Test
  void theScriptIsChargedAsTheDearestModel(@Autowired Spending spending) {
    model.answer("Hello.").tokens(1_000, 100);

    assertThat(chat.chat("Hi")).isEqualTo("Hello.");

    agent.advance(Duration.ZERO);
    assertThat(spending.today(null)).isEqualByComparingTo("0.015");
  }

  @Test
  void aSweepPassesWithThePool() {
    model.answer("Hello.");

    agent.sweep(() -> chat.chat("Hi")).verify(answer -> assertThat(answer).isEqualTo("Hello."));
  }

  @Test
  void embeddingsAreNotRefusedForLackOfAPrice(
      @Autowired EmbeddingModel embeddings,
      @Autowired org.springframework.ai.embedding.EmbeddingModel springEmbeddings) {
    assertThat(embeddings.embed("Hi there").content().vector())
        .isEqualTo(springEmbeddings.embed("Hi there"));
  }
}
