package dev.agentresilience.springai.answer;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.springai.answer.Part.Kind;
import dev.agentresilience.springai.provider.MessageParts;
import dev.agentresilience.springai.provider.ReflectiveAccess;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.content.Media;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** On Spring AI 2.1 a message is a list of parts, which hold all that a provider wants back. */
final class MessagesOf21 implements Messages {
  private static final String PARTS = "org.springframework.ai.chat.messages.part.";

  /** A provider's subclass may remain for its getters, whose values the parts hold too. */
  @Override
  public void checkWhole(AssistantMessage message) throws NotRecordableException {
    for (Object part : MessageParts.parts(message)) {
      if (partOf(part) == null) {
        throw new NotRecordableException("its message holds a " + part.getClass().getName());
      }
    }
    List<Object> ownState = new ArrayList<>();
    ReflectionUtils.doWithFields(
        message.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          ownState.add(field.get(message));
        },
        field ->
            !Modifier.isStatic(field.getModifiers())
                && !field.getDeclaringClass().isAssignableFrom(AssistantMessage.class));
    partsOf(message).forEach(part -> ownState.removeAll(part.values()));
    if (!ownState.stream().allMatch(ObjectUtils::isEmpty)) {
      throw new NotRecordableException("its message is a " + message.getClass().getName());
    }
  }

  @Override
  public List<Part> partsOf(AssistantMessage message) {
    return MessageParts.parts(message).stream()
        .map(MessagesOf21::partOf)
        .filter(Objects::nonNull)
        .toList();
  }

  @SuppressWarnings("unchecked") // MessagePart declares this type.
  private static @Nullable Part partOf(Object own) {
    Part part =
        switch (own.getClass().getSimpleName()) {
          case "TextPart" -> Part.of(Kind.TEXT, ReflectiveAccess.text(own, "text"));
          case "ReasoningPart" ->
              Part.of(
                  Kind.REASONING,
                  ReflectiveAccess.text(own, "text"),
                  ReflectiveAccess.text(own, "summary"));
          case "ToolCallPart" ->
              Part.of((ToolCall) requireNonNull(ReflectiveAccess.get(own, "toolCall")));
          case "MediaPart" -> Part.of((Media) requireNonNull(ReflectiveAccess.get(own, "media")));
          case "UnknownPart" ->
              Part.of(
                  Kind.UNKNOWN,
                  ReflectiveAccess.text(own, "provider"),
                  ReflectiveAccess.text(own, "kind"),
                  ReflectiveAccess.text(own, "rawJson"));
          default -> null;
        };
    if (part == null) {
      return null;
    }
    Object payload = ReflectiveAccess.get(own, "payload");
    return part.with(
        payload == null
            ? List.of()
            : Stream.of("provider", "kind", "data")
                .map(name -> requireNonNull(ReflectiveAccess.text(payload, name)))
                .toList(),
        (Map<String, String>) requireNonNull(ReflectiveAccess.get(own, "attributes")));
  }

  @Override
  public AssistantMessage build(List<Part> parts, Map<String, Object> metadata) {
    AssistantMessage.Builder<?> message = AssistantMessage.builder().properties(metadata);
    ReflectiveAccess.set(message, "parts", parts.stream().map(MessagesOf21::ownPartOf).toList());
    return message.build();
  }

  /** Without its index, the aggregator of a stream would put the part in an order of its own. */
  @Override
  public AssistantMessage chunk(List<Part> parts, int index, Map<String, Object> metadata) {
    Part part = parts.get(index);
    Map<String, String> attributes = new HashMap<>(part.attributes());
    attributes.put("partIndex", String.valueOf(index));
    return build(
        List.of(part.with(part.payload(), attributes)),
        index == parts.size() - 1 ? metadata : Map.of());
  }

  private static Object ownPartOf(Part part) {
    Object payload =
        part.payload().isEmpty()
            ? null
            : ReflectiveAccess.newRecord(PARTS + "OpaquePayload", part.payload().toArray());
    Map<String, String> attributes = part.attributes();
    return switch (part.kind()) {
      case TEXT ->
          ReflectiveAccess.newRecord(PARTS + "TextPart", part.value(0), payload, attributes);
      case REASONING ->
          ReflectiveAccess.newRecord(
              PARTS + "ReasoningPart", part.value(0), part.value(1), payload, attributes);
      case TOOL_CALL ->
          ReflectiveAccess.newRecord(PARTS + "ToolCallPart", part.toolCall(), payload, attributes);
      case MEDIA ->
          ReflectiveAccess.newRecord(PARTS + "MediaPart", part.media(), payload, attributes);
      case UNKNOWN ->
          ReflectiveAccess.newRecord(
              PARTS + "UnknownPart",
              part.value(0),
              part.value(1),
              part.value(2),
              payload,
              attributes);
    };
  }
}
