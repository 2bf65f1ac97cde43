package dev.agentresilience.springai;

import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.chat.model.MessageAggregator;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Spring AI's auto-configuration with both SDKs, of which spring.ai.model.chat may choose one. */
@ImportAutoConfiguration({
  AnthropicChatAutoConfiguration.class,
  OpenAiChatAutoConfiguration.class,
  ToolCallingAutoConfiguration.class,
  ChatClientAutoConfiguration.class
})
public class SpringAi {
  static {
    // These print a stack trace for each of the hundreds of streams that fail on purpose.
    LoggingSystem logging = LoggingSystem.get(SpringAi.class.getClassLoader());
    logging.setLogLevel(MessageAggregator.class.getName(), LogLevel.OFF);
    logging.setLogLevel(AnthropicChatModel.class.getName(), LogLevel.OFF);
  }
}
