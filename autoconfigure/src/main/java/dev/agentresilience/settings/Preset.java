package dev.agentresilience.settings;

import java.util.HashMap;
import java.util.Map;

/** A set of values for a kind of dependency, between a domain's own keys and the defaults. */
public enum Preset {
  /** A person is waiting. */
  INTERACTIVE("2", "200ms", "1s", "10s", "20s", ""),
  /** Nobody is waiting. */
  BACKGROUND("5", "1s", "60s", "5m", "30m", ""),
  /** A language model, whose SDK does not heed an interrupt. */
  MODEL("3", "1s", "30s", "5m", "10m", "thread");

  @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
  private final Map<String, String> values;

  Preset(
      String attempts,
      String initialDelay,
      String maxDelay,
      String attempt,
      String total,
      String isolation) {
    values =
        Map.of(
            "retry.max-attempts", attempts,
            "retry.initial-delay", initialDelay,
            "retry.max-delay", maxDelay,
            "timeout.attempt", attempt,
            "timeout.total", total,
            "timeout.isolation", isolation);
  }

  /** The parsed values, by a domain's key. */
  Map<String, Object> keys() {
    Map<String, Object> parsed = new HashMap<>();
    values.forEach(
        (key, text) -> {
          if (!text.isEmpty()) {
            parsed.put(
                key, ValueParser.parse(DeclaredKey.named(DomainProperties.class, key), text));
          }
        });
    return parsed;
  }
}
