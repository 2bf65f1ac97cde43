package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;

@AgentTest(
    classes = FreshPoolTest.Application.class,
    webEnvironment = SpringBootTest.WebEnvironment.NONE,
    properties = {
      "agent.resilience.domains.east.preset=model",
      "agent.resilience.domains.west.preset=model",
      "agent.resilience.chat.models[0].bean=east",
      "agent.resilience.chat.models[0].domain=east",
      "agent.resilience.chat.models[0].pool=both",
      "agent.resilience.chat.models[1].bean=west",
      "agent.resilience.chat.models[1].domain=west",
      "agent.resilience.chat.models[1].pool=both"
    })
class FreshPoolTest {
  @Autowired AgentTester agent;
  @Autowired ChatModel chain;

  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  static class Application {
    @Bean
    ChatModel east() {
      return prompt -> new ChatResponse(List.of());
    }

    @Bean
    ChatModel west() {
      return prompt -> new ChatResponse(List.of());
    }
  }

  @RepeatedTest(2)
  void eachTestAsksThePoolsFirstMemberFirst() {
    agent.faults().on("east").fail(new AssertionError("east was asked"));
    agent.faults().on("west").fail(new AssertionError("west was asked"));

    assertThatThrownBy(() -> chain.call("Hello")).hasMessage("east was asked");
  }
}
