package dev.agentresilience.spend;

import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;

/** The most money for one period of the calendar, such as {@code 20/month}. */
public record SpendLimit(BigDecimal amount, Period period) {

  /** The periods. Their names are stored. */
  public enum Period {
    HOUR(ChronoUnit.HOURS),
    DAY(ChronoUnit.DAYS),
    WEEK(ChronoUnit.WEEKS),
    MONTH(ChronoUnit.MONTHS);

    final ChronoUnit unit;

    Period(ChronoUnit unit) {
      this.unit = unit;
    }

    LocalDateTime startAt(LocalDateTime time) {
      return switch (this) {
        case HOUR, DAY -> time.truncatedTo(unit);
        case WEEK -> DAY.startAt(time).with(DayOfWeek.MONDAY);
        case MONTH -> DAY.startAt(time).withDayOfMonth(1);
      };
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Override
  public String toString() {
    return amount.toPlainString() + "/" + period;
  }
}
