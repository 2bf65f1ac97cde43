package dev.agentresilience.task;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;

/**
 * A cron expression in a time zone. One that names hours follows the clock on the wall: a time that
 * the clock skips comes right after the jump, and one that it repeats comes once. One for every
 * hour follows real time.
 */
public final class Schedule {
  private static final LocalDateTime ANY_MIDNIGHT = LocalDateTime.of(2000, 1, 1, 0, 0);

  private final CronExpression cron;
  private final ZoneId zone;
  private final boolean everyHour;

  /** Throws {@link IllegalArgumentException} for text that is no expression, or never comes. */
  public Schedule(String expression, ZoneId zone) {
    String fields = String.join(" ", expression.strip().split("\\s+", -1));
    cron = CronExpression.parse(fields.split(" ", -1).length == 5 ? "0 " + fields : fields);
    this.zone = zone;
    LocalDateTime first = cron.next(ANY_MIDNIGHT);
    if (first == null) {
      throw new IllegalArgumentException("There is no such day");
    }
    everyHour =
        IntStream.range(0, 24)
            .mapToObj(first::withHour)
            .allMatch(time -> time.equals(cron.next(time.minusSeconds(1))));
  }

  /** The first tick after the instant, or null if none is in sight. */
  @Nullable Instant next(Instant after) {
    if (everyHour) {
      ZonedDateTime next = cron.next(after.atZone(zone));
      return next == null ? null : next.toInstant();
    }
    LocalDateTime local = cron.next(LocalDateTime.ofInstant(after, zone));
    while (local != null && !firstReached(local).isAfter(after)) {
      local = cron.next(local);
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
    return cron + " " + zone;
  }
}
