package dev.agentresilience.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.MessageAggregator;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The real SDKs, with no guard around them, accept what the fixture says. */
class ModelProviderTest {
  @AutoClose private final ModelProvider provider = new ModelProvider();

  @Test
  void bothSdksReadTextToolCallsAndUsageBlockingAndStreaming() {
    provider.always(ModelReply.text("Hel", "lo").andToolCall("price", "{\"sku\":1}").usage(7, 3));
    List<ChatResponse> responses = new ArrayList<>();

    new ApplicationContextRunner()
        .withPropertyValues(provider.properties())
        .withConfiguration(
            AutoConfigurations.of(
                ToolCallingAutoConfiguration.class,
                AnthropicChatAutoConfiguration.class,
                OpenAiChatAutoConfiguration.class))
        .run(
            context -> {
              for (ChatModel model : context.getBeansOfType(ChatModel.class).values()) {
                responses.add(model.call(new Prompt("Hi")));
                new MessageAggregator()
                    .aggregate(model.stream(new Prompt("Hi")), responses::add)
                    .blockLast();
              }
            });

    assertThat(provider.models()).containsExactly("claude", "claude", "gpt", "gpt");
    assertThat(responses)
        .hasSize(4)
        .allSatisfy(
            response -> {
              assertThat(response.getResult().getOutput().getText()).isEqualTo("Hello");
              assertThat(response.getResult().getOutput().getToolCalls())
                  .extracting(ToolCall::arguments)
                  .containsExactly("{\"sku\":1}");
              assertThat(response.getMetadata().getUsage().getTotalTokens()).isEqualTo(10);
            });
  }
}
