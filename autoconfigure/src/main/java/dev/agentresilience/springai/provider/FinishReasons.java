package dev.agentresilience.springai.provider;

import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.springframework.ai.chat.model.Generation;
import org.springframework.beans.PropertyAccessorFactory;

/** What the reason with which a model stopped says of its answer. */
public final class FinishReasons {
  private static final Set<String> AT_TOKEN_LIMIT =
      Set.of("length", "max_tokens", "model_length", "model_context_window_exceeded");

  private FinishReasons() {}

  public static boolean isCutOff(Generation answer) {
    return AT_TOKEN_LIMIT.contains(of(answer)) || categoryOf(answer).equals("TRUNCATED");
  }

  /** Whether Spring AI has an exception of its own for it, which 2.0 has not. */
  public static boolean isFiltered(Generation answer) {
    return categoryOf(answer).equals("FILTERED");
  }

  private static String of(Generation answer) {
    return Objects.toString(answer.getMetadata().getFinishReason(), "").toLowerCase(Locale.ROOT);
  }

  private static String categoryOf(Generation answer) {
    return MessageParts.exist()
        ? String.valueOf(
            PropertyAccessorFactory.forBeanPropertyAccess(answer.getMetadata())
                .getPropertyValue("finishReasonCategory"))
        : "";
  }
}
