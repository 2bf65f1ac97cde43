package dev.agentresilience.time;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the waits and instants that servers send. No method throws: text that is null, negative,
 * malformed or over 128 characters gives null. Waits round up to a nanosecond and stop at 50 years.
 */
public final class HeaderTimes {

  private static final int MAX_LENGTH = 128;
  private static final Duration LONGEST = Duration.ofDays(50 * 365);
  private static final BigDecimal LONGEST_NANOS = BigDecimal.valueOf(LONGEST.toNanos());
  private static final BigDecimal MILLISECOND = BigDecimal.valueOf(1_000_000);
  private static final BigDecimal SECOND = BigDecimal.valueOf(1_000_000_000);

  /** As a wait this would be 31 years, so from here up a reset is seconds since the epoch. */
  private static final BigDecimal EPOCH_SECONDS_FROM = BigDecimal.TEN.pow(9);

  private static final BigDecimal EPOCH_MILLIS_FROM = BigDecimal.TEN.pow(12);

  // Not Double.parseDouble, which also takes "5d", "1e3" and "NaN".
  private static final String NUMBER = "(?:\\d++(?:\\.\\d*+)?+|\\.\\d++)";
  private static final Pattern DECIMAL = Pattern.compile(NUMBER);
  private static final Pattern GO_PART = Pattern.compile("\\G(" + NUMBER + ")(ns|[uµμ]s|ms|s|m|h)");

  private static final List<String> MONTHS =
      List.of("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec");
  private static final String CLOCK = "(?<hour>\\d\\d):(?<minute>\\d\\d):(?<second>\\d\\d)";
  private static final Pattern DAY_FIRST =
      Pattern.compile(
          "(?i)[a-z]{3,9}, (?<day>\\d\\d?)[ -](?<month>[a-z]{3})[ -](?<year>\\d{4}|\\d\\d) "
              + CLOCK
              + " (?:GMT|UTC|\\+0000)");
  private static final Pattern ASCTIME =
      Pattern.compile(
          "(?i)[a-z]{3} (?<month>[a-z]{3})  ?(?<day>\\d\\d?) " + CLOCK + " (?<year>\\d{4})");

  private HeaderTimes() {}

  /** Decimal seconds: {@code 17}, {@code 0.493}. */
  public static @Nullable Duration seconds(@Nullable String text) {
    BigDecimal number = decimal(text);
    return number == null ? null : ofNanos(number.multiply(SECOND));
  }

  /** Decimal milliseconds, as in {@code retry-after-ms}. */
  public static @Nullable Duration millis(@Nullable String text) {
    BigDecimal number = decimal(text);
    return number == null ? null : ofNanos(number.multiply(MILLISECOND));
  }

  /** A Go duration: {@code 100ms}, {@code 1m26.4s}, {@code 1h2m3s}. A bare number is not one. */
  public static @Nullable Duration goDuration(@Nullable String text) {
    String value = stripped(text);
    Matcher part = GO_PART.matcher(value);
    BigDecimal nanos = BigDecimal.ZERO;
    while (part.find()) {
      BigDecimal unit = BigDecimal.valueOf(nanosIn(part.group(2)));
      nanos = nanos.add(new BigDecimal(part.group(1)).multiply(unit));
      if (part.end() == value.length()) {
        return ofNanos(nanos);
      }
    }
    return null;
  }

  /**
   * One of the three date forms of RFC 9110. The day of the week is not checked.
   *
   * @param now places a two-digit year: one over 50 years ahead lies in the past
   */
  static @Nullable Instant httpDate(@Nullable String text, Instant now) {
    String value = stripped(text);
    Matcher date = DAY_FIRST.matcher(value);
    if (!date.matches() && !date.usePattern(ASCTIME).matches()) {
      return null;
    }
    try {
      int year = Integer.parseInt(date.group("year"));
      if (date.group("year").length() == 2) {
        int latest = now.atOffset(ZoneOffset.UTC).getYear() + 50;
        year = latest - Math.floorMod(latest - year, 100);
      }
      int second = Integer.parseInt(date.group("second"));
      int leap = second == 60 ? 1 : 0;
      return LocalDateTime.of(
              year,
              MONTHS.indexOf(date.group("month").toLowerCase(Locale.ROOT)) + 1,
              Integer.parseInt(date.group("day")),
              Integer.parseInt(date.group("hour")),
              Integer.parseInt(date.group("minute")),
              second - leap)
          .plusSeconds(leap)
          .toInstant(ZoneOffset.UTC);
    } catch (DateTimeException noSuchDate) {
      return null;
    }
  }

  /** An RFC 3339 instant: {@code 2026-11-05T12:00:01Z}. */
  private static @Nullable Instant rfc3339(@Nullable String text) {
    String value = stripped(text);
    if (value.indexOf(':') < 0) {
      return null; // Spares a missing header the cost of an exception.
    }
    try {
      return OffsetDateTime.parse(value.replace(' ', 'T')).toInstant();
    } catch (DateTimeException malformed) {
      return null;
    }
  }

  /** The instant to measure a response's dates from: its {@code Date} header, else our own time. */
  public static Instant serverTime(@Nullable String dateHeader, Instant now) {
    return Objects.requireNonNullElse(httpDate(dateHeader, now), now);
  }

  /** A {@code Retry-After} value: seconds or a date. A date that has passed is a wait of zero. */
  public static @Nullable Duration retryAfter(@Nullable String text, Instant serverTime) {
    Duration wait = seconds(text);
    return wait != null ? wait : until(httpDate(text, serverTime), serverTime);
  }

  /**
   * The time until a rate limit's reset, in any form in use: a Go duration, seconds, seconds or
   * milliseconds since the epoch, RFC 3339 or an HTTP date. One that has passed is a wait of zero.
   */
  public static @Nullable Duration reset(@Nullable String text, Instant serverTime) {
    BigDecimal number = decimal(text);
    if (number != null) {
      if (number.compareTo(EPOCH_SECONDS_FROM) < 0) {
        return ofNanos(number.multiply(SECOND));
      }
      BigDecimal unit = number.compareTo(EPOCH_MILLIS_FROM) < 0 ? SECOND : MILLISECOND;
      return ofNanos(number.multiply(unit).subtract(epochNanos(serverTime)));
    }
    Duration wait = goDuration(text);
    if (wait != null) {
      return wait;
    }
    Instant date = httpDate(text, serverTime);
    return until(date != null ? date : rfc3339(text), serverTime);
  }

  private static @Nullable Duration until(@Nullable Instant end, Instant from) {
    return end == null ? null : ofNanos(epochNanos(end).subtract(epochNanos(from)));
  }

  private static BigDecimal epochNanos(Instant instant) {
    return BigDecimal.valueOf(instant.getEpochSecond())
        .multiply(SECOND)
        .add(BigDecimal.valueOf(instant.getNano()));
  }

  private static Duration ofNanos(BigDecimal nanos) {
    return Duration.ofNanos(
        nanos.max(BigDecimal.ZERO).min(LONGEST_NANOS).setScale(0, RoundingMode.UP).longValue());
  }

  private static long nanosIn(String goUnit) {
    return switch (goUnit) {
      case "h" -> TimeUnit.HOURS.toNanos(1);
      case "m" -> TimeUnit.MINUTES.toNanos(1);
      case "s" -> TimeUnit.SECONDS.toNanos(1);
      case "ms" -> TimeUnit.MILLISECONDS.toNanos(1);
      case "ns" -> 1;
      default -> TimeUnit.MICROSECONDS.toNanos(1);
    };
  }

  private static @Nullable BigDecimal decimal(@Nullable String text) {
    String value = stripped(text);
    return DECIMAL.matcher(value).matches() ? new BigDecimal(value) : null;
  }

  private static String stripped(@Nullable String text) {
    return text == null || text.length() > MAX_LENGTH ? "" : text.strip();
  }
}
