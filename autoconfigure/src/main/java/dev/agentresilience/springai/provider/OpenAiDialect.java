package dev.agentresilience.springai.provider;

import dev.agentresilience.model.OpenAiModels;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.openai.OpenAiChatOptions;

/** OpenAI's Chat Completions API, which many other providers speak too. */
class OpenAiDialect implements Dialect {

  /** As Google's endpoint for this protocol takes a signature. */
  private static final String NOT_SIGNED =
      "{\"extra_content\":{\"google\":{\"thought_signature\":\"%s\"}}}"
          .formatted(GeminiDialect.NOT_SIGNED);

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
  public ChatOptions withMaxTokens(ChatOptions options, @Nullable Integer maxTokens) {
    OpenAiChatOptions own = (OpenAiChatOptions) options;
    return own.getMaxCompletionTokens() != null || OpenAiModels.refusesMaxTokens(own.getModel())
        ? withoutMaxTokens(own).maxCompletionTokens(maxTokens).build()
        : own.mutate().maxTokens(maxTokens).build();
  }

  /** In this order, or the builder warns that both are set. */
  private static OpenAiChatOptions.Builder withoutMaxTokens(OpenAiChatOptions options) {
    return options.mutate().maxCompletionTokens(null).maxTokens(null);
  }

  @Override
  public @Nullable Integer maxTokens(ChatOptions options) {
    return options instanceof OpenAiChatOptions own && own.getMaxCompletionTokens() != null
        ? own.getMaxCompletionTokens()
        : options.getMaxTokens();
  }

  @Override
  public @Nullable String modelOf(ChatOptions options) {
    return options instanceof OpenAiChatOptions own && own.getDeploymentName() != null
        ? own.getDeploymentName()
        : options.getModel();
  }

  @Override
  public int answersOf(ChatOptions options) {
    return options instanceof OpenAiChatOptions own && own.getN() != null
        ? Math.max(1, own.getN())
        : 1;
  }

  @Override
  public ChatOptions forStream(ChatOptions options, String streamId) {
    OpenAiChatOptions own = (OpenAiChatOptions) options;
    return own.mutate()
        .customHeaders(Dialect.withStreamId(own.getCustomHeaders(), streamId))
        .build();
  }

  @Override
  public Map<String, Object> metadataOfForeign(List<ToolCall> calls, String model) {
    if (calls.isEmpty()) {
      return Map.of();
    }
    if (model.startsWith("gemini")) {
      return Map.of(
          "openai.tool_calls.additional_properties", Map.of(calls.get(0).id(), NOT_SIGNED));
    }
    // While they think, these refuse a tool call with no reasoning. Others refuse the field.
    return model.startsWith("kimi-") || model.startsWith("deepseek-")
        ? Map.of("reasoningContent", "(not kept)")
        : Map.of();
  }

  @Override
  public boolean promptIncludesCache() {
    return true;
  }

  @Override
  public boolean limitsCacheReads() {
    return true;
  }

  @Override
  public @Nullable Map<String, String> headersOf(ChatOptions options) {
    return ((OpenAiChatOptions) options).getCustomHeaders();
  }

  @Override
  public @Nullable String[] connectionOf(ChatOptions options) {
    OpenAiChatOptions own = (OpenAiChatOptions) options;
    return new @Nullable String[] {own.getApiKey(), own.getBaseUrl()};
  }
}
