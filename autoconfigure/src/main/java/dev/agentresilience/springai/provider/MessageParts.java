package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage.ToolResponse;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads and keeps what Spring AI 2.1 has in a message's parts. It goes by names, because the same
 * classes run on 2.0, where a message has no parts.
 */
public final class MessageParts {
  /** Where Spring AI 2.0 has Anthropic's signed thinking: in a message's metadata. */
  public static final String THINKING = "anthropicThinkingContents";

  private static final @Nullable Method REASONING =
      ClassUtils.getMethodIfAvailable(AssistantMessage.class, "getReasoning");

  private MessageParts() {}

  /** Whether this is Spring AI 2.1 or later. */
  public static boolean exist() {
    return REASONING != null;
  }

  public static boolean hasReasoning(AssistantMessage message) {
    return !reasoningParts(message).isEmpty();
  }

  static String reasoningText(AssistantMessage message) {
    return reasoningParts(message).stream()
        .map(part -> Objects.toString(ReflectiveAccess.get(part, "text"), ""))
        .collect(Collectors.joining());
  }

  static boolean hasReasoningSignedBy(String provider, AssistantMessage message) {
    return reasoningParts(message).stream()
        .map(part -> ReflectiveAccess.get(part, "payload"))
        .anyMatch(
            payload ->
                payload != null && provider.equals(ReflectiveAccess.get(payload, "provider")));
  }

  /** Such as the call of a tool that the provider ran itself. */
  static boolean hasUnknownPart(AssistantMessage message) {
    return exist() && parts(message).stream().anyMatch(part -> hasType(part, "UnknownPart"));
  }

  /** The message with these in place of its calls, which keep their signatures. */
  static AssistantMessage withCalls(AssistantMessage message, List<ToolCall> calls) {
    if (!exist()) {
      return message.mutate().toolCalls(calls).build();
    }
    Iterator<ToolCall> next = calls.iterator();
    return withParts(
            AssistantMessage.builder().properties(message.getMetadata()),
            parts(message).stream()
                .map(
                    part ->
                        hasType(part, "ToolCallPart") && next.hasNext()
                            ? copy(part, Map.of("toolCall", next.next()))
                            : part))
        .build();
  }

  /** The message with these in place of its results, which keep their media. */
  static ToolResponseMessage withResults(ToolResponseMessage message, List<ToolResponse> results) {
    ToolResponseMessage.Builder builder =
        ToolResponseMessage.builder().metadata(message.getMetadata());
    if (!exist()) {
      return builder.responses(results).build();
    }
    Iterator<?> next = parts(ToolResponseMessage.builder().responses(results).build()).iterator();
    return withParts(
            builder,
            parts(message).stream()
                .map(part -> hasType(part, "ToolResultPart") ? result(part, next.next()) : part))
        .build();
  }

  private static Object result(Object written, Object sent) {
    List<?> media =
        list(written, "content").stream().filter(part -> !hasType(part, "TextPart")).toList();
    return copy(
        written,
        Map.of(
            "id", requireNonNull(ReflectiveAccess.get(sent, "id")),
            "name", requireNonNull(ReflectiveAccess.get(sent, "name")),
            "content", Stream.concat(list(sent, "content").stream(), media.stream()).toList()));
  }

  private static <B> B withParts(B builder, Stream<?> parts) {
    ReflectiveAccess.set(builder, "parts", parts.toList());
    return builder;
  }

  private static Object copy(Object record, Map<String, Object> changes) {
    return BeanUtils.instantiateClass(
        BeanUtils.getResolvableConstructor(record.getClass()),
        Arrays.stream(record.getClass().getRecordComponents())
            .map(RecordComponent::getName)
            .map(
                name ->
                    changes.containsKey(name)
                        ? changes.get(name)
                        : ReflectiveAccess.get(record, name))
            .toArray());
  }

  private static boolean hasType(Object part, String type) {
    return part.getClass().getSimpleName().equals(type);
  }

  public static List<?> parts(Message message) {
    return list(message, "getParts");
  }

  private static List<?> list(Object owner, String getter) {
    return (List<?>) requireNonNull(ReflectiveAccess.get(owner, getter));
  }

  private static List<?> reasoningParts(AssistantMessage message) {
    return REASONING == null
        ? List.of()
        : (List<?>) requireNonNull(ReflectionUtils.invokeMethod(REASONING, message));
  }
}
