package dev.agentresilience.langchain4j.chain;

import dev.agentresilience.model.GuardedModel;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.Capability;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import java.util.Set;

/**
 * One entry of a chain. LangChain4j's two interfaces have these methods but no type in common.
 *
 * @param bean the blocking or streaming model behind its own guard
 */
public record ChainedModel(
    GuardedModel guard,
    Object bean,
    ModelProvider provider,
    ChatRequestParameters defaults,
    Set<Capability> capabilities) {

  public static ChainedModel of(GuardedModel guard, Object bean) {
    if (bean instanceof ChatModel model) {
      return new ChainedModel(
          guard,
          bean,
          model.provider(),
          model.defaultRequestParameters(),
          model.supportedCapabilities());
    }
    StreamingChatModel model = (StreamingChatModel) bean;
    return new ChainedModel(
        guard,
        bean,
        model.provider(),
        model.defaultRequestParameters(),
        model.supportedCapabilities());
  }

  boolean isGemini() {
    return provider == ModelProvider.GOOGLE_AI_GEMINI || provider == ModelProvider.GOOGLE_GENAI;
  }
}
