package dev.agentresilience.springai.provider;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.util.ObjectUtils;

/** OpenAI's Chat Completions API, which many other providers speak too. */
class OpenAiDialect implements Dialect {

  /** Spring AI replays these to whichever provider is asked next; the second holds signatures. */
  private static final List<String> REASONING =
      List.of("reasoningContent", "openai.tool_calls.additional_properties");

  private static final String REASONED_BY = "agent.resilience.reasoned-by";

  @Override
  public boolean hasSdk() {
    return true;
  }

  /** A deployment's name would win over the model's. */
  @Override
  public ChatOptions withModel(ChatOptions options, String model) {
    return ((OpenAiChatOptions) options).mutate().model(model).deploymentName(null).build();
  }

  @Override
  public ChatOptions withMaxTokens(ChatOptions options, int maxTokens) {
    OpenAiChatOptions own = (OpenAiChatOptions) options;
    return own.getMaxCompletionTokens() == null
        ? own.mutate().maxTokens(maxTokens).build()
        : own.mutate().maxCompletionTokens(maxTokens).build();
  }

  @Override
  public @Nullable Integer maxTokens(ChatOptions options) {
    return options instanceof OpenAiChatOptions own && own.getMaxCompletionTokens() != null
        ? own.getMaxCompletionTokens()
        : options.getMaxTokens();
  }

  @Override
  public ChatOptions forStream(ChatOptions options, String streamId) {
    OpenAiChatOptions own = (OpenAiChatOptions) options;
    return own.mutate()
        .customHeaders(Dialect.withStreamId(own.getCustomHeaders(), streamId))
        .build();
  }

  @Override
  public Prompt inChain(Prompt prompt, String bean) {
    return new Prompt(
        prompt.getInstructions().stream().map(each -> withoutForeignReasoning(each, bean)).toList(),
        prompt.getOptions());
  }

  private static Message withoutForeignReasoning(Message message, String bean) {
    if (!(message instanceof AssistantMessage answer)
        || bean.equals(answer.getMetadata().getOrDefault(REASONED_BY, bean))) {
      return message;
    }
    Map<String, Object> metadata = new HashMap<>(answer.getMetadata());
    REASONING.forEach(metadata::remove);
    // Built anew, because a copy would keep the reasoning and the signatures in its parts.
    return AssistantMessage.builder()
        .content(answer.getText())
        .toolCalls(answer.getToolCalls())
        .media(answer.getMedia())
        .properties(metadata)
        .build();
  }

  @Override
  public void answeredInChain(ChatResponse response, String bean) {
    for (Generation generation : response.getResults()) {
      Map<String, Object> metadata = generation.getOutput().getMetadata();
      if (MessageParts.hasReasoning(generation.getOutput())
          || REASONING.stream().anyMatch(key -> !ObjectUtils.isEmpty(metadata.get(key)))) {
        metadata.put(REASONED_BY, bean);
      }
    }
  }

  /** What the cache served is part of the prompt's tokens, and counts. */
  @Override
  public long inputTokens(Usage usage) {
    return TokenUsages.count(usage.getPromptTokens());
  }
}
