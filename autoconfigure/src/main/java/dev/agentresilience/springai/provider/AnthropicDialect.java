package dev.agentresilience.springai.provider;

import dev.agentresilience.model.ChatSettings;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;

/** Anthropic's Messages API. */
final class AnthropicDialect implements Dialect {
  private static final Pattern ID = Pattern.compile("[a-zA-Z0-9_-]+");

  @Override
  public boolean hasSdk() {
    return true;
  }

  @Override
  public double maxTemperature() {
    return 1;
  }

  @Override
  public ChatOptions forStream(ChatOptions options, String streamId) {
    AnthropicChatOptions own = (AnthropicChatOptions) options;
    return own.mutate().httpHeaders(Dialect.withStreamId(own.getHttpHeaders(), streamId)).build();
  }

  /** Its models take each other's signed thinking. */
  @Override
  public String author(ChatSettings.Entry entry) {
    return entry.bean();
  }

  @Override
  public boolean acceptsId(String id) {
    return ID.matcher(id).matches();
  }

  /** With thinking on, a turn of tool calls must begin with signed thinking, which others lack. */
  @Override
  public Prompt inChain(Prompt prompt) {
    if (prompt.getOptions() instanceof AnthropicChatOptions options
        && options.getThinking() != null
        && options.getThinking().isEnabled()
        && turnBeganWithoutThinking(prompt.getInstructions())) {
      return new Prompt(prompt.getInstructions(), options.mutate().thinking(null).build());
    }
    return prompt;
  }

  private static boolean turnBeganWithoutThinking(List<Message> messages) {
    AssistantMessage first = null;
    for (Message message : messages) {
      if (message instanceof UserMessage) {
        first = null;
      } else if (first == null
          && message instanceof AssistantMessage calls
          && calls.hasToolCalls()) {
        first = calls;
      }
    }
    return first != null
        && !first.getMetadata().containsKey(MessageParts.THINKING)
        && !MessageParts.hasReasoningSignedBy("anthropic", first);
  }

  /** Spring AI 2.1 adds a cache's reads and writes to the prompt's tokens, and 2.0 neither. */
  @Override
  public boolean promptIncludesCache() {
    return MessageParts.exist();
  }

  @Override
  public @Nullable Map<String, String> headersOf(ChatOptions options) {
    return ((AnthropicChatOptions) options).getHttpHeaders();
  }

  @Override
  public @Nullable String[] connectionOf(ChatOptions options) {
    AnthropicChatOptions own = (AnthropicChatOptions) options;
    return new @Nullable String[] {own.getApiKey(), own.getBaseUrl()};
  }
}
