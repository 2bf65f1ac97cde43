package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.langchain4j.ChainedModelsTest.Stock;
import dev.agentresilience.langchain4j.Shop.Clerk;
import dev.agentresilience.langchain4j.Shop.Style;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServices;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;

class PoolTest {
  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  private final Stock stock = new Stock();
  private App app;

  record Keys(ModelProvider provider) {
    @Bean
    ChatModel a() {
      return blocking("a");
    }

    @Bean
    ChatModel b() {
      return blocking("b");
    }

    @Bean
    StreamingChatModel aStream() {
      return streaming("a");
    }

    @Bean
    StreamingChatModel bStream() {
      return streaming("b");
    }

    private ChatModel blocking(String key) {
      return AnthropicChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .apiKey(key)
          .modelName("claude")
          .returnThinking(true)
          .build();
    }

    private StreamingChatModel streaming(String key) {
      return AnthropicStreamingChatModel.builder()
          .baseUrl(provider.url() + "/v1")
          .apiKey(key)
          .modelName("claude")
          .returnThinking(true)
          .build();
    }
  }

  private Clerk clerk() {
    app = apps.of(Keys.class).bean(ModelProvider.class, provider);
    List<String> beans = List.of("a", "b", "aStream", "bStream");
    for (String bean : beans) {
      String entry = "chat.models[" + beans.indexOf(bean) + "].";
      String domain = bean.substring(0, 1);
      app.settings(entry + "bean=" + bean, entry + "domain=" + domain, entry + "pool=keys")
          .domain(domain, "preset=model", "retry.max-attempts=1", "breaker.open-for=1h");
    }
    return AiServices.builder(Clerk.class)
        .chatModel(app.start().get(ChatModel.class))
        .streamingChatModel(app.get(StreamingChatModel.class))
        .tools(stock)
        .build();
  }

  private String keys() {
    return provider.requests().stream()
        .map(request -> request.headers().get("x-api-key"))
        .collect(Collectors.joining());
  }

  private static ModelReply reasoned(String by) {
    return toolCall("stock", "{\"item\":\"k\"}").thinking("A thought", "signed-for-" + by);
  }

  @ParameterizedTest
  @EnumSource
  void aConversationStaysUntilItsKeyIsRevokedAndItsReasoningNeverLeavesThat(Style style) {
    Clerk clerk = clerk();
    provider.answer(text("Hello"), reasoned("b"), reasoned("b"), error(401)).always(text("Done"));

    style.ask(clerk, "Hi");
    assertThat(style.ask(clerk, "Hi")).isEqualTo("Done");
    style.ask(clerk, "Hi");

    assertThat(keys()).isEqualTo("a" + "bbba" + "a");
    assertThat(provider.requests().get(3).body()).contains("signed-for-b");
    assertThat(provider.requests().get(4).body()).contains("left: 2").doesNotContain("signed-for");
  }

  @ParameterizedTest
  @EnumSource
  void aResumedRunStaysWithItsKeyAndHasRecordedNoResponseWithoutAnAnswer(Style style) {
    Clerk clerk = clerk();
    provider.answer(
        text("Hello"), reasoned("b"), errorInside(502, "Down"), ModelReply.raw("text/html", ""));
    provider.always(text("Done"));
    style.ask(clerk, "Hi");

    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThatThrownBy(() -> style.ask(clerk, "Hi")).hasMessageContaining("Down");
    }
    try (AgentRun ignored = app.resilience().openDurableRun("run")) {
      assertThat(style.ask(clerk, "Hi")).isEqualTo("Done");
    }

    assertThat(keys()).isEqualTo("a" + "bba" + "b");
    assertThat(provider.requests().get(4).body()).contains("signed-for-b");
    assertThat(stock.calls).hasValue(1);
  }
}
