package dev.agentresilience.quota;

import dev.agentresilience.quota.ledger.Dimension;
import dev.agentresilience.quota.ledger.Micros;
import dev.agentresilience.time.HeaderTimes;
import dev.agentresilience.time.RateLimitField;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads one domain's rate-limit headers: Anthropic's, OpenAI's, Azure's, Mistral's, GitHub's and
 * the IETF's.
 */
final class RateLimitHeaders {

  private static final String CORE = "core";
  private static final Pattern COUNT = Pattern.compile("\\d{1,15}");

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

  private final AtomicReference<String> onlyBucket = new AtomicReference<>("");

  List<RemainingLimit> read(Function<String, @Nullable String> header, Timekeeper time) {
    if (!speaksForTheDomain(header.apply("x-ratelimit-resource"))) {
      return List.of();
    }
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
    readMistral(header, Dimension.REQUESTS, "req-minute", found);
    readMistral(header, Dimension.TOKENS, "tokens-minute", found);
    for (RateLimitField limit : RateLimitField.parse(header.apply("ratelimit"))) {
      found.add(
          new RemainingLimit(Dimension.REQUESTS, limit.remaining(), Micros.of(limit.reset()), 0));
    }
    return found;
  }

  /**
   * GitHub counts searches and GraphQL apart from its other calls. Their buckets must not hold up
   * the rest, so they are followed only in a domain that uses no other.
   */
  private boolean speaksForTheDomain(@Nullable String bucket) {
    if (bucket == null) {
      return true;
    }
    String only =
        onlyBucket.updateAndGet(known -> known.isEmpty() || known.equals(bucket) ? bucket : CORE);
    return bucket.equals(only);
  }

  /** Mistral names no reset, so what is used is taken to come back at the limit's own rate. */
  private static void readMistral(
      Function<String, @Nullable String> header,
      Dimension dimension,
      String name,
      List<RemainingLimit> found) {
    long remaining = count(header.apply("x-ratelimit-remaining-" + name));
    long limit = remaining < 0 ? 0 : count(header.apply("x-ratelimit-limit-" + name));
    if (limit > 0 && limit > remaining) {
      long used = limit - remaining;
      long reset = Math.round(Micros.of(Duration.ofMinutes(1)) * (double) used / limit);
      found.add(new RemainingLimit(dimension, remaining, reset, used));
    }
  }

  /** Negative where the text is missing or no count, as Azure's {@code -1} is not. */
  private static long count(@Nullable String text) {
    return text != null && COUNT.matcher(text.strip()).matches()
        ? Long.parseLong(text.strip())
        : -1;
  }
}
