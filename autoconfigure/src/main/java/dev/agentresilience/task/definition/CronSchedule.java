package dev.agentresilience.task.definition;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/**
 * A cron expression in a time zone. One that names hours follows the clock on the wall: a time that
 * the clock skips comes right after the jump, and one that it repeats comes once. One for every
 * hour follows real time.
 */
public final class CronSchedule {
  private static final LocalDateTime ANY_MIDNIGHT = LocalDateTime.of(2000, 1, 1, 0, 0);

  private static final int DAY = 3;
  private static final int WEEKDAY = 5;

  /** A time is a tick if any of them matches it. They differ only in their days. */
  private final List<CronExpression> alternatives;

  private final ZoneId zone;
  private final boolean everyHour;

  /** Throws {@link IllegalArgumentException} for text that is no expression, or never comes. */
  public CronSchedule(String expression, ZoneId zone) {
    List<String> fields = List.of(expression.strip().split("\\s+", -1));
    alternatives =
        (fields.size() == 5 ? fromCrontab(fields) : Stream.of(fields))
            .map(each -> CronExpression.parse(String.join(" ", each)))
            .toList();
    this.zone = zone;
    LocalDateTime first = earliestAfter(ANY_MIDNIGHT);
    if (first == null) {
      throw new IllegalArgumentException("There is no such day");
    }
    everyHour =
        IntStream.range(0, 24)
            .mapToObj(first::withHour)
            .allMatch(time -> time.equals(earliestAfter(time.minusSeconds(1))));
  }

  /**
   * In crontab a week's steps start on Sunday, and where both a day and a weekday are named, either
   * will do. Spring starts on Monday, needs both, and takes Sunday to Sunday for the whole week.
   */
  private static Stream<List<String>> fromCrontab(List<String> five) {
    List<String> six = Stream.concat(Stream.of("0"), five.stream()).toList();
    String weekday = six.get(WEEKDAY);
    List<String> both =
        with(six, WEEKDAY, weekday.replace("*/", "0-6/").replaceAll("(?i)(7|SUN)-(7|SUN)", "0-0"));
    return namesDays(six.get(DAY)) && namesDays(weekday)
        ? Stream.of(with(both, WEEKDAY, "*"), with(both, DAY, "*"))
        : Stream.of(both);
  }

  private static boolean namesDays(String field) {
    return !field.startsWith("*") && !field.equals("?");
  }

  private static List<String> with(List<String> fields, int index, String field) {
    List<String> changed = new ArrayList<>(fields);
    changed.set(index, field);
    return changed;
  }

  private <T extends Temporal & Comparable<? super T>> @Nullable T earliestAfter(T time) {
    return alternatives.stream()
        .map(cron -> cron.next(time))
        .filter(Objects::nonNull)
        .min(Comparator.naturalOrder())
        .orElse(null);
  }

  /** The first tick after the instant, or null if none is in sight. */
  public @Nullable Instant next(Instant after) {
    if (everyHour) {
      ZonedDateTime next = earliestAfter(after.atZone(zone));
      return next == null ? null : next.toInstant();
    }
    LocalDateTime local = earliestAfter(LocalDateTime.ofInstant(after, zone));
    while (local != null && !firstReached(local).isAfter(after)) {
      local = earliestAfter(local);
    }
    return local == null ? null : firstReached(local);
  }

  private Instant firstReached(LocalDateTime local) {
    ZoneOffsetTransition change = zone.getRules().getTransition(local);
    return change != null && change.isGap() ? change.getInstant() : local.atZone(zone).toInstant();
  }

  /** Stored, to tell a changed schedule from missed ticks. */
  @Override
  public String toString() {
    return StringUtils.collectionToDelimitedString(alternatives, " or ") + " " + zone;
  }
}
