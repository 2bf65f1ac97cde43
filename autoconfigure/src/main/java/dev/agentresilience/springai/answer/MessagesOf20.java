package dev.agentresilience.springai.answer;

import dev.agentresilience.springai.answer.Part.Kind;
import dev.agentresilience.springai.provider.MessageParts;
import dev.agentresilience.springai.provider.ReflectiveAccess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.ai.chat.messages.AssistantMessage;

/**
 * On Spring AI 2.0 a message has text, tool calls and media. Anthropic's signed thinking is a list
 * of package-private records in its metadata, where the model also looks for it in a plain message.
 */
final class MessagesOf20 implements Messages {
  private static final String ANTHROPIC = "anthropic";
  private static final String MODEL = "org.springframework.ai.anthropic.AnthropicChatModel";
  private static final String SIGNED = "signature";
  private static final String REDACTED = "redacted_thinking";

  @Override
  public void checkWhole(AssistantMessage message) throws NotRecordableException {
    Class<?> type = message.getClass();
    if (type != AssistantMessage.class
        && !type.getName().equals(MODEL + "$AnthropicAssistantMessage")) {
      throw new NotRecordableException("its message is a " + type.getName());
    }
  }

  @Override
  public List<Part> partsOf(AssistantMessage message) {
    List<Part> parts = new ArrayList<>();
    if (message.getMetadata().get(MessageParts.THINKING) instanceof List<?> blocks) {
      blocks.forEach(block -> parts.add(partOf(block)));
    }
    if (message.getText() != null) {
      parts.add(Part.of(Kind.TEXT, message.getText()));
    }
    message.getToolCalls().forEach(call -> parts.add(Part.of(call)));
    message.getMedia().forEach(media -> parts.add(Part.of(media)));
    return parts;
  }

  private static Part partOf(Object block) {
    String redacted = ReflectiveAccess.text(block, "redactedData");
    List<String> payload =
        redacted != null
            ? List.of(ANTHROPIC, REDACTED, redacted)
            : List.of(
                ANTHROPIC, SIGNED, Objects.toString(ReflectiveAccess.text(block, "signature"), ""));
    return Part.of(Kind.REASONING, ReflectiveAccess.text(block, "thinking"))
        .with(payload, Map.of());
  }

  @Override
  public AssistantMessage build(List<Part> parts, Map<String, Object> metadata) {
    List<String> texts = of(Kind.TEXT, parts).map(part -> Objects.toString(part.value(0))).toList();
    return AssistantMessage.builder()
        .content(texts.isEmpty() ? null : String.join("", texts))
        .toolCalls(of(Kind.TOOL_CALL, parts).map(Part::toolCall).toList())
        .media(of(Kind.MEDIA, parts).map(Part::media).toList())
        .properties(withThinking(parts, metadata))
        .build();
  }

  @Override
  public AssistantMessage chunk(List<Part> parts, int index, Map<String, Object> metadata) {
    Part part = parts.get(index);
    String thinking = part.kind() == Kind.REASONING ? part.value(0) : null;
    Map<String, Object> own =
        new HashMap<>(index == parts.size() - 1 ? withThinking(parts, metadata) : Map.of());
    if (thinking != null) {
      own.putAll(Map.of("thinking", true, "thinkingText", thinking));
    }
    return build(part.kind() == Kind.REASONING ? List.of() : List.of(part), own);
  }

  private static Map<String, Object> withThinking(List<Part> parts, Map<String, Object> metadata) {
    List<Object> blocks =
        of(Kind.REASONING, parts)
            .filter(part -> part.payload().indexOf(ANTHROPIC) == 0)
            .map(MessagesOf20::blockOf)
            .toList();
    Map<String, Object> all = new HashMap<>(metadata);
    if (!blocks.isEmpty()) {
      all.put(MessageParts.THINKING, blocks);
    }
    return all;
  }

  private static Object blockOf(Part part) {
    String type = MODEL + "$AnthropicThinkingContent";
    String data = part.payload().get(2);
    return part.payload().get(1).equals(REDACTED)
        ? ReflectiveAccess.newRecord(type, null, null, data)
        : ReflectiveAccess.newRecord(type, part.value(0), data, null);
  }

  private static Stream<Part> of(Kind kind, List<Part> parts) {
    return parts.stream().filter(part -> part.kind() == kind);
  }
}
