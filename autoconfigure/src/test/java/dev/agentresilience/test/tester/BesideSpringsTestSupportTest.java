package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** Its settings would keep an application from starting, since there is no Redis. */
@AgentTest
@SpringBootTest(
    classes = BesideSpringsTestSupportTest.Application.class,
    webEnvironment = SpringBootTest.WebEnvironment.NONE,
    properties = {
      "spring.main.lazy-initialization=true",
      "agent.resilience.store.type=redis",
      "agent.resilience.tools.open_issue.effect=once",
      "agent.resilience.tools.open_issue.key=#title"
    })
class BesideSpringsTestSupportTest {
  @Autowired AgentTester agent;
  @Autowired Issues issues;
  @MockitoBean UnaryOperator<String> tracker;

  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  @Import(Issues.class)
  static class Application {}

  static class Issues {
    private final UnaryOperator<String> tracker;

    Issues(UnaryOperator<String> tracker) {
      this.tracker = tracker;
    }

    @Tool(name = "open_issue")
    public String open(String title) {
      return tracker.apply(title);
    }

    @Tool(name = "find_issue")
    @AgentTool(name = "search", effect = Effect.NONE)
    public String find(String title) {
      return tracker.apply(title);
    }
  }

  @Test
  void aListedToolHasFaults() {
    agent.faults().on("open_issue").loseReply();

    assertThatThrownBy(() -> issues.open("bug")).isInstanceOf(OutcomeUnknownException.class);

    verify(tracker).apply("bug");
  }

  @Nested
  class InANestedClass {
    @Test
    void aToolIsAlsoKnownByItsNameForModels() {
      when(tracker.apply("bug")).thenReturn("lost", "found");
      agent.faults().on("find_issue").loseReply();

      assertThat(issues.find("bug")).isEqualTo("found");
    }
  }
}
