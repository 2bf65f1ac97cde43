package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.time.HeaderTimes;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the rate-limit headers of Anthropic, OpenAI, Azure, GitHub and the IETF drafts. */
final class RateLimitHeaders {

  private static final int MAX_LENGTH = 1_024;
  private static final Pattern COUNT = Pattern.compile("\\d{1,15}");
  private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");
  private static final Pattern ITEM = Pattern.compile("(?:" + QUOTED.pattern() + "|[^,\"]++)++");
  private static final Pattern PARAMETER = Pattern.compile(";\\s*+([rt])=([^;]*+)");

  /** The names of one limit's headers. Without a {@code limit} it is a fixed window. */
  private record Family(
      Dimension dimension, String remaining, String reset, @Nullable String limit) {

    static Family anthropic(Dimension dimension) {
      String prefix = "anthropic-ratelimit-" + dimension.key();
      return new Family(dimension, prefix + "-remaining", prefix + "-reset", prefix + "-limit");
    }

    static Family openAi(Dimension dimension, String name) {
      return new Family(
          dimension,
          "x-ratelimit-remaining-" + name,
          "x-ratelimit-reset-" + name,
          "x-ratelimit-limit-" + name);
    }
  }

  private static final List<Family> FAMILIES =
      List.of(
          Family.anthropic(Dimension.REQUESTS),
          Family.anthropic(Dimension.INPUT_TOKENS),
          Family.anthropic(Dimension.OUTPUT_TOKENS),
          Family.anthropic(Dimension.TOKENS),
          Family.openAi(Dimension.REQUESTS, "requests"),
          Family.openAi(Dimension.TOKENS, "tokens"),
          Family.openAi(Dimension.TOKENS, "project-tokens"),
          new Family(Dimension.REQUESTS, "x-ratelimit-remaining", "x-ratelimit-reset", null),
          new Family(Dimension.REQUESTS, "ratelimit-remaining", "ratelimit-reset", null));

  private RateLimitHeaders() {}

  static List<RemainingLimit> read(Function<String, @Nullable String> header, Timekeeper time) {
    List<RemainingLimit> found = new ArrayList<>();
    Instant serverTime = null;
    for (Family family : FAMILIES) {
      long remaining = count(header.apply(family.remaining()));
      if (remaining < 0) {
        continue;
      }
      if (serverTime == null) {
        serverTime = HeaderTimes.serverTime(header.apply("date"), time.now());
      }
      String resetText = header.apply(family.reset());
      Duration reset = HeaderTimes.reset(resetText, serverTime);
      if (reset != null) {
        // Azure has OpenAI's names but fixed windows, and gives itself away by bare seconds.
        boolean refills = HeaderTimes.seconds(resetText) == null;
        long limit = refills && family.limit() != null ? count(header.apply(family.limit())) : 0;
        long refill = Math.max(0, limit - remaining);
        found.add(new RemainingLimit(family.dimension(), remaining, Micros.of(reset), refill));
      }
    }
    readIetf(header.apply("ratelimit"), found);
    return found;
  }

  /** {@code RateLimit: "minute";r=0;t=30, "day";r=900;t=4000}. */
  private static void readIetf(@Nullable String field, List<RemainingLimit> found) {
    if (field == null || field.length() > MAX_LENGTH) {
      return;
    }
    Matcher item = ITEM.matcher(field);
    while (item.find()) {
      long remaining = -1;
      Duration reset = null;
      Matcher parameter = PARAMETER.matcher(QUOTED.matcher(item.group()).replaceAll("\"\""));
      while (parameter.find()) {
        if (parameter.group(1).equals("r")) {
          remaining = count(parameter.group(2));
        } else {
          reset = HeaderTimes.seconds(parameter.group(2));
        }
      }
      if (remaining >= 0 && reset != null) {
        found.add(new RemainingLimit(Dimension.REQUESTS, remaining, Micros.of(reset), 0));
      }
    }
  }

  /** Negative where the text is missing or no count, as Azure's {@code -1} is not. */
  private static long count(@Nullable String text) {
    return text != null && COUNT.matcher(text.strip()).matches()
        ? Long.parseLong(text.strip())
        : -1;
  }
}
