package dev.agentresilience.springai.provider;

import dev.agentresilience.model.PortableToolCalls;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.SystemMessage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;

/** Google's Gemini API. */
final class GeminiDialect implements Dialect {

  /**
   * Gemini 3 refuses a tool call with no signature, and takes this for one that it did not make.
   */
  static final String NOT_SIGNED = "skip_thought_signature_validator";

  @Override
  public boolean streamBlocks() {
    return true;
  }

  @Override
  public int answersOf(ChatOptions options) {
    return (int) Math.max(1, countIn(options, "candidateCount"));
  }

  /** Spring AI sends a result without its id, so Gemini pairs them by their order. */
  @Override
  public boolean needsIds() {
    return false;
  }

  @Override
  public String result(@Nullable String result) {
    return PortableToolCalls.resultJson(result);
  }

  /** The SDK takes bytes, and sends them in Base64. */
  @Override
  public Map<String, Object> metadataOfForeign(List<ToolCall> calls, String model) {
    return Map.of("thoughtSignatures", List.of(Base64.getUrlDecoder().decode(NOT_SIGNED)));
  }

  /** Spring AI refuses a second system message. */
  @Override
  public List<Message> arranged(List<Message> messages) {
    List<Message> system = messages.stream().filter(SystemMessage.class::isInstance).toList();
    if (system.size() < 2) {
      return messages;
    }
    List<Message> arranged = new ArrayList<>(messages);
    arranged.removeIf(SystemMessage.class::isInstance);
    arranged.add(
        0,
        new SystemMessage(
            system.stream().map(Message::getText).collect(Collectors.joining("\n\n"))));
    return arranged;
  }

  @Override
  public boolean promptIncludesCache() {
    return true;
  }

  @Override
  public boolean limitsCacheReads() {
    return true;
  }

  /** What Google's own tools, such as its search, gave the model is input too. */
  @Override
  public long promptTokens(Usage usage) {
    return TokenUsages.count(usage.getPromptTokens()) + countIn(usage, "toolUsePromptTokenCount");
  }

  private static long countIn(Object owner, String property) {
    BeanWrapper own = PropertyAccessorFactory.forBeanPropertyAccess(owner);
    return own.isReadableProperty(property)
        ? TokenUsages.count((Number) own.getPropertyValue(property))
        : 0;
  }
}
