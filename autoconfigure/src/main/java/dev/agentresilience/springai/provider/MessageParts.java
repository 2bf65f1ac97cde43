package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads the reasoning that Spring AI 2.1 keeps in a message's parts. It goes by names, because the
 * same classes run on 2.0, where a message has no parts.
 */
public final class MessageParts {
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
        .map(part -> Objects.toString(read(part, "text"), ""))
        .collect(Collectors.joining());
  }

  static boolean hasReasoningSignedBy(String provider, AssistantMessage message) {
    return reasoningParts(message).stream()
        .map(part -> read(part, "payload"))
        .anyMatch(payload -> payload != null && provider.equals(read(payload, "provider")));
  }

  private static List<?> reasoningParts(AssistantMessage message) {
    return REASONING == null
        ? List.of()
        : (List<?>) requireNonNull(ReflectionUtils.invokeMethod(REASONING, message));
  }

  private static @Nullable Object read(Object record, String component) {
    return ReflectionUtils.invokeMethod(
        requireNonNull(ReflectionUtils.findMethod(record.getClass(), component)), record);
  }
}
