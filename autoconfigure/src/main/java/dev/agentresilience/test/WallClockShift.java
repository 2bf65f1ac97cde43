package dev.agentresilience.test;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes the system's clock read differently, as it would after a real restart. Skipped time does
 * not move that clock, and two attempts of a test are only milliseconds apart.
 */
final class WallClockShift implements AutoCloseable {

  private static final Pattern DIGITS = Pattern.compile("\\d\\d");
  private static final Pattern TIME_OF_DAY = Pattern.compile("\\d:\\d\\d");

  /** 35 hours apart, so that one has another date; and no real zone has their minutes. */
  private static final ZoneOffset EAST = ZoneOffset.ofHoursMinutes(17, 43);

  private static final ZoneOffset WEST = ZoneOffset.ofHoursMinutes(-17, -43);

  private volatile @Nullable TimeZone original;

  /** Does only what could change one of these questions, since the zone is the whole JVM's. */
  void shiftFor(List<String> questions) {
    String text = String.join("\n", questions);
    Instant now = Instant.now();
    LocalDate today = LocalDate.ofInstant(now, ZoneId.systemDefault());
    if (text.contains(String.valueOf(today.getYear())) || TIME_OF_DAY.matcher(text).find()) {
      original = TimeZone.getDefault();
      TimeZone.setDefault(
          TimeZone.getTimeZone(LocalDate.ofInstant(now, EAST).equals(today) ? WEST : EAST));
    }
    while (DIGITS.matcher(text).find() && Instant.now().getEpochSecond() == now.getEpochSecond()) {
      LockSupport.parkNanos(10_000_000);
    }
  }

  @Override
  public void close() {
    if (original != null) {
      TimeZone.setDefault(original);
    }
  }
}
