package dev.agentresilience.springai.provider;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The header that both SDKs obey first. The {@link SdkInterceptor} sets it to stop their retries,
 * and moves the server's own aside, because only that one has a say in ours.
 */
final class ShouldRetryHeader {
  static final String HEADER = "x-should-retry";
  static final String SERVERS_HEADER = "x-should-retry-of-server";

  private ShouldRetryHeader() {}

  /** The headers of an SDK's exception as the server sent them. */
  static Map<String, List<String>> restore(
      Set<String> names, Function<String, List<String>> values) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    names.forEach(name -> headers.put(name, values.apply(name)));
    List<String> servers = headers.remove(SERVERS_HEADER);
    if (servers != null) {
      headers.put(HEADER, servers);
    }
    return headers;
  }
}
