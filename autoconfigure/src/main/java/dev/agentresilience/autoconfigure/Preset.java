package dev.agentresilience.autoconfigure;

import java.util.ArrayList;
import java.util.List;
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

  List<Assignment> assignments() {
    List<Assignment> assignments = new ArrayList<>();
    values.forEach(
        (key, value) ->
            assignments.add(new Assignment(key, List.of(key.split("\\.")), value, "", 0, false)));
    return assignments;
  }
}
