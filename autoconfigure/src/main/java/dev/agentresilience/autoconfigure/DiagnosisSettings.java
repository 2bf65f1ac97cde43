package dev.agentresilience.autoconfigure;

import org.jspecify.annotations.Nullable;

/**
 * The {@code diagnosis} keys.
 *
 * @param bean the chat model's bean, or null for the one that is injected
 */
record DiagnosisSettings(boolean enabled, @Nullable String bean) {
  static DiagnosisSettings read(Keys keys) {
    return new DiagnosisSettings(
        keys.get("diagnosis.enabled", Syntax.flag(), "false"), keys.text("diagnosis.bean"));
  }
}
