package dev.agentresilience.sample.world;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** A service's answer. Each part of the body is sent by itself. */
record Reply(int status, Map<String, String> headers, List<String> body) {
  static final Reply NOT_FOUND = json(404, "not found");
  static final Reply DOWN = json(503, "down");
  static final Reply TOO_MANY =
      new Reply(
          429,
          Map.of("Content-Type", "application/json", "Retry-After", "1"),
          List.of("\"too many requests\""));

  static Reply of(@Nullable Object found) {
    return found == null ? NOT_FOUND : json(200, found);
  }

  static Reply json(int status, Object value) {
    return new Reply(
        status,
        Map.of("Content-Type", "application/json"),
        List.of(JsonMapper.shared().writeValueAsString(value)));
  }
}
