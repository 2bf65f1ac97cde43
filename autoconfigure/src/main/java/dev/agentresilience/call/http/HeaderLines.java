package dev.agentresilience.call.http;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives one value for a header that may have come in several lines. */
public final class HeaderLines {
  private HeaderLines() {}

  /** The first line. {@code RateLimit} is a list, to which each limiter on the way may add one. */
  public static @Nullable String valueOf(String name, @Nullable List<String> lines) {
    if (lines == null || lines.isEmpty()) {
      return null;
    }
    return name.equalsIgnoreCase("ratelimit") ? String.join(",", lines) : lines.get(0);
  }
}
