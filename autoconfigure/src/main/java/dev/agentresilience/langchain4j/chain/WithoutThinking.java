package dev.agentresilience.langchain4j.chain;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicChatRequestParameters;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.listener.ChatModelListener;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * With a thinking budget, Anthropic wants a turn of tool calls to begin with signed thinking, which
 * another model's lacks. A request cannot unset a model's default, so the model is asked through
 * one that has none. Needs Anthropic's module.
 */
final class WithoutThinking {
  private WithoutThinking() {}

  static boolean isNeeded(
      ChainedModel model, ChatRequestParameters asked, List<ChatMessage> history) {
    AiMessage first = null;
    for (ChatMessage message : history) {
      if (message instanceof UserMessage) {
        first = null;
      } else if (first == null
          && message instanceof AiMessage calls
          && calls.hasToolExecutionRequests()) {
        first = calls;
      }
    }
    // An application's decorator need not have doChat.
    return (model.bean() instanceof AnthropicChatModel
            || model.bean() instanceof AnthropicStreamingChatModel)
        && "enabled".equals(merged(model, asked).thinkingType())
        && first != null
        && !first.attributes().containsKey(PortableHistory.SIGNATURE)
        && !first.attributes().containsKey("redacted_thinking");
  }

  /** The model's defaults and these over them, but for the thinking. */
  static ChatRequestParameters parameters(ChainedModel model, ChatRequestParameters carried) {
    return merged(model, carried).toBuilder().thinkingType(null).thinkingBudgetTokens(null).build();
  }

  private static AnthropicChatRequestParameters merged(
      ChainedModel model, ChatRequestParameters parameters) {
    return ((AnthropicChatRequestParameters) model.defaults()).overrideWith(parameters);
  }

  record Blocking(ChatModel model) implements ChatModel {
    @Override
    public ChatResponse doChat(ChatRequest request) {
      return model.doChat(request);
    }

    @Override
    public CompletableFuture<ChatResponse> doChatAsync(ChatRequest request) {
      return model.doChatAsync(request);
    }

    @Override
    public List<ChatModelListener> listeners() {
      return model.listeners();
    }

    @Override
    public ModelProvider provider() {
      return model.provider();
    }
  }

  record Streaming(StreamingChatModel model) implements StreamingChatModel {
    @Override
    public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
      model.doChat(request, handler);
    }

    @Override
    public List<ChatModelListener> listeners() {
      return model.listeners();
    }

    @Override
    public ModelProvider provider() {
      return model.provider();
    }
  }
}
