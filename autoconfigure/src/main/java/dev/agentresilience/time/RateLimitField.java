package dev.agentresilience.time;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One limit in the header {@code RateLimit} of the IETF's drafts. */
public record RateLimitField(long remaining, Duration reset) {

  private static final int MAX_LENGTH = 4_096;
  private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");
  private static final Pattern LEFT =
      Pattern.compile("(?:;\\s*+r|^remaining)=(\\d{1,15})\\s*+(?:;|$)");
  private static final Pattern RESET = Pattern.compile("(?:;\\s*+t|^reset)=([^;]*+)");

  /**
   * Reads {@code "minute";r=0;t=30, "day";r=900;t=4000}, and draft 7's {@code limit=100,
   * remaining=0, reset=30}. A limit that lacks one of the two numbers is left out.
   */
  public static List<RateLimitField> parse(@Nullable String field) {
    if (field == null || field.length() > MAX_LENGTH) {
      return List.of();
    }
    List<RateLimitField> limits = new ArrayList<>();
    long remaining = -1;
    Duration reset = null;
    // A policy's quoted name may hold commas and semicolons.
    for (String item : QUOTED.matcher(field).replaceAll("name").split(",", -1)) {
      Matcher left = LEFT.matcher(item.strip());
      Matcher seconds = RESET.matcher(item.strip());
      remaining = left.find() ? Long.parseLong(left.group(1)) : remaining;
      reset = seconds.find() ? HeaderTimes.seconds(seconds.group(1)) : reset;
      if (remaining >= 0 && reset != null) {
        limits.add(new RateLimitField(remaining, reset));
      }
      // Only draft 7 spreads a limit over several items, and those have no parameters.
      if (item.contains(";") || (remaining >= 0 && reset != null)) {
        remaining = -1;
        reset = null;
      }
    }
    return limits;
  }
}
