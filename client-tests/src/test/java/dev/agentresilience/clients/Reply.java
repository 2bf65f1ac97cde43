package dev.agentresilience.clients;

import java.util.LinkedHashMap;
import java.util.Map;

/** What a {@link Service} does with a request that has arrived. */
public record Reply(int status, Map<String, String> headers, String body) {
  /** Closes the connection without an answer. */
  public static final Reply DROP = new Reply(0, Map.of(), "");

  public static Reply json(int status, String body) {
    return new Reply(status, Map.of("Content-Type", "application/json"), body);
  }

  public Reply header(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(headers);
    more.put(name, value);
    return new Reply(status, more, body);
  }
}
