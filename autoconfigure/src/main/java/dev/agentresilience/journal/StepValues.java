package dev.agentresilience.journal;

import dev.agentresilience.store.StoredJson;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * An application's value as the content of a step: its JSON, after a line of tags if it has any.
 */
final class StepValues {

  private record Head(Map<String, List<Integer>> tags) {}

  private static final char TAGGED = '#';

  private StepValues() {}

  static String write(Journals journals, @Nullable Object value, ResolvableType type) {
    StoredValue stored = journals.values.write(value, type, journals.limits.maxStepBytes());
    return stored.tags().isEmpty()
        ? stored.json()
        : TAGGED + StoredJson.write(new Head(stored.tags())) + '\n' + stored.json();
  }

  static @Nullable Object read(Journals journals, String content, ResolvableType type) {
    int end = content.charAt(0) == TAGGED ? content.indexOf('\n') : -1;
    Head head =
        end < 0 ? new Head(Map.of()) : StoredJson.read(content.substring(1, end), Head.class);
    if (head == null) {
      throw new UnfitValueException("is damaged");
    }
    return journals.values.readRelated(
        new StoredValue(content.substring(end + 1), head.tags()), type);
  }
}
