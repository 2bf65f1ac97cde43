package dev.agentresilience.failure;

import dev.agentresilience.time.HeaderTimes;
import dev.agentresilience.time.RateLimitField;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Finds the waits that a response names. Of several from one source, the longest holds. */
final class ServerWaits {

  private static final Pattern IN_WORDS =
      Pattern.compile(
          "(?:try again|retry) (?:in|after) (\\d[\\d.hms]{0,40}+)"
              + "(?: (millisecond|ms\\b|second|secs?\\b|minute|mins?\\b|hour))?+");

  private final ErrorHeaders headers;
  private final Instant serverTime;

  ServerWaits(ErrorHeaders headers, Instant now) {
    this.headers = headers;
    this.serverTime = HeaderTimes.serverTime(headers.first("date"), now);
  }

  /** {@code retry-after-ms}, else {@code Retry-After}. */
  Optional<Duration> inHeaders() {
    return longest(headers.all("retry-after-ms"), HeaderTimes::millis)
        .or(() -> longest(headers.all("x-ms-retry-after-ms"), HeaderTimes::millis))
        .or(
            () ->
                longest(
                    headers.all("retry-after"), text -> HeaderTimes.retryAfter(text, serverTime)));
  }

  /** A field that holds the wait, else words such as "try again in 1m26.4s". */
  static Optional<Duration> inBody(ErrorBody body) {
    return body.waits().stream()
        .max(Comparator.naturalOrder())
        .or(() -> longest(phrasesIn(body), HeaderTimes::goDuration));
  }

  /** The reset of a limit that has nothing left. It comes last, as it may mean a full refill. */
  Optional<Duration> untilReset() {
    List<String> resets = new ArrayList<>();
    for (String name : headers.names()) {
      if ((name.contains("ratelimit") || name.contains("rate-limit"))
          && name.contains("remaining")
          && Duration.ZERO.equals(HeaderTimes.seconds(headers.first(name)))) {
        resets.addAll(headers.all(name.replace("remaining", "reset")));
      }
    }
    Stream<Duration> inField =
        RateLimitField.parse(String.join(",", headers.all("ratelimit"))).stream()
            .filter(limit -> limit.remaining() == 0)
            .map(RateLimitField::reset);
    return Stream.concat(
            longest(resets, text -> HeaderTimes.reset(text, serverTime)).stream(), inField)
        .max(Comparator.naturalOrder());
  }

  /** Each wait in the messages, respelled as a Go duration. */
  private static List<String> phrasesIn(ErrorBody body) {
    List<String> waits = new ArrayList<>();
    Matcher phrase = IN_WORDS.matcher(body.messages());
    while (phrase.find()) {
      String amount = StringUtils.trimTrailingCharacter(phrase.group(1), '.');
      String unit = phrase.group(2);
      if (unit == null) {
        waits.add(amount);
      } else {
        waits.add(
            amount
                + (unit.equals("ms") || unit.equals("millisecond") ? "ms" : unit.substring(0, 1)));
      }
    }
    return waits;
  }

  private static Optional<Duration> longest(
      List<String> texts, Function<String, @Nullable Duration> parser) {
    return texts.stream()
        .flatMap(text -> Stream.ofNullable(parser.apply(text)))
        .max(Comparator.naturalOrder());
  }
}
