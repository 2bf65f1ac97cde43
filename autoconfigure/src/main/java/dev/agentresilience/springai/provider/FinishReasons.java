package dev.agentresilience.springai.provider;

import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.model.Generation;
import org.springframework.beans.PropertyAccessorFactory;

/** What the reason with which a model stopped says of its answer. */
public final class FinishReasons {
  /** The property in which Spring AI 2.1 has the kind of a reason. */
  public static final String CATEGORY = "finishReasonCategory";

  private static final Set<String> AT_TOKEN_LIMIT =
      Set.of("length", "max_tokens", "model_length", "model_context_window_exceeded");

  private FinishReasons() {}

  public static boolean isCutOff(Generation answer) {
    return AT_TOKEN_LIMIT.contains(of(answer))
        || "TRUNCATED".equals(categoryOf(answer.getMetadata()));
  }

  /** Whether Spring AI has an exception of its own for it, which 2.0 has not. */
  public static boolean isFiltered(Generation answer) {
    return "FILTERED".equals(categoryOf(answer.getMetadata()));
  }

  private static String of(Generation answer) {
    return Objects.toString(answer.getMetadata().getFinishReason(), "").toLowerCase(Locale.ROOT);
  }

  /** Null on Spring AI 2.0. */
  public static @Nullable String categoryOf(ChatGenerationMetadata about) {
    return MessageParts.exist()
        ? Objects.toString(
            PropertyAccessorFactory.forBeanPropertyAccess(about).getPropertyValue(CATEGORY), null)
        : null;
  }
}
