package dev.agentresilience.approval;

import dev.agentresilience.Approval;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies a person's edits to a model's call, as far as its tool allows. */
@FunctionalInterface
public interface ArgumentEditor {
  /**
   * The call after its edits.
   *
   * @param json what the tool is to be called with
   * @param shown the edited arguments, in the form of {@link Approval#arguments()}
   */
  record Edited(String json, Map<String, @Nullable Object> shown) {}

  /**
   * Checks and applies them.
   *
   * @throws IllegalArgumentException if one names no argument, does not fit its type or changes the
   *     key
   */
  Edited edit(Approval request, String schema, String json, Map<String, ?> edits);
}
