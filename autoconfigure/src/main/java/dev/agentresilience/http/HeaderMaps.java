package dev.agentresilience.http;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Turns Spring's headers into a plain map. */
final class HeaderMaps {

  private HeaderMaps() {}

  static Map<String, List<String>> of(@Nullable HttpHeaders headers) {
    Map<String, List<String>> map = new LinkedHashMap<>();
    if (headers != null) {
      headers.forEach((name, values) -> map.put(name, new ArrayList<>(values)));
    }
    return map;
  }
}
