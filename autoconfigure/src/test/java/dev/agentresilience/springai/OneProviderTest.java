package dev.agentresilience.springai;

import static dev.agentresilience.testing.ModelReply.drop;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.WithoutJars;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Most applications have the jars of one provider, so the other's must not be linked. */
class OneProviderTest {
  @AutoClose private final ModelProvider provider = new ModelProvider();

  @ParameterizedTest
  @CsvSource({
    "openai, anthropic.autoconfigure.AnthropicChatAutoConfiguration",
    "anthropic, openai.autoconfigure.OpenAiChatAutoConfiguration"
  })
  void aModelIsGuardedWithoutTheJarsOf(String absent, String configuration) throws Exception {
    provider.answer(drop(), text("Hello"), drop(), text("again"));
    try (WithoutJars loader = new WithoutJars(".*(" + absent + "|ai-retry|mcp|langchain4j)")) {

      Object answers =
          loader
              .loadClass(Application.class.getName())
              .getMethod("run", Class.class, String[].class)
              .invoke(
                  null,
                  loader.loadClass("org.springframework.ai.model." + configuration),
                  provider.properties());

      assertThat(answers).isEqualTo(List.of("true", "Hello", "again"));
    }
  }

  @ImportAutoConfiguration({
    AgentResilienceAutoConfiguration.class,
    ToolCallingAutoConfiguration.class
  })
  public static class Application {
    public static List<String> run(Class<?> model, String[] properties) {
      try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
        TestPropertyValues.of(properties)
            .and("agent.resilience.domains.model.retry.initial-delay=1ms")
            .applyTo(context);
        context.register(Application.class, model);
        context.refresh();
        ChatModel chat = context.getBean(ChatModel.class);
        return List.of(
            String.valueOf(chat instanceof Guarded),
            chat.call("Hi"),
            chat.stream("Hi").reduce(String::concat).block());
      }
    }
  }
}
