package dev.agentresilience.failure;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** A response's headers, under names in lower case. */
final class ErrorHeaders {

  private static final int MAX_VALUE_LENGTH = 4096;

  private final Map<String, List<String>> byName = new HashMap<>();

  ErrorHeaders(Map<String, List<String>> headers) {
    headers.forEach(
        (name, values) -> {
          List<String> kept =
              byName.computeIfAbsent(name.toLowerCase(Locale.ROOT), absent -> new ArrayList<>());
          for (String value : values) {
            if (value != null && value.length() <= MAX_VALUE_LENGTH) {
              kept.add(value.strip());
            }
          }
        });
  }

  Set<String> names() {
    return byName.keySet();
  }

  List<String> all(String name) {
    return byName.getOrDefault(name, List.of());
  }

  /** The first value, or the empty string. */
  String first(String name) {
    List<String> values = all(name);
    return values.isEmpty() ? "" : values.get(0);
  }

  /** Whether the server's own "should retry" header has this value. */
  boolean shouldRetryIs(boolean answer) {
    String wanted = Boolean.toString(answer);
    return first("x-should-retry").equalsIgnoreCase(wanted)
        || first("stripe-should-retry").equalsIgnoreCase(wanted);
  }
}
