package dev.agentresilience.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.NumericChars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderTimesTest {

  private static final Instant NOW = ManualTime.START;

  @ParameterizedTest
  @CsvSource({
    "100ms, PT0.1S",
    "1m26.4s, PT1M26.4S",
    "6m0s, PT6M",
    "1h2m3s, PT1H2M3S",
    "0s, PT0S",
    "45.837906927s, PT45.837906927S",
    "250µs, PT0.00025S",
    "0.1ns, PT0.000000001S"
  })
  void readsGoDurations(String text, Duration expected) {
    assertThat(HeaderTimes.goDuration(text)).isEqualTo(expected);
  }

  @Test
  void readsDecimals() {
    assertThat(HeaderTimes.seconds(" 0.493 ")).isEqualTo(Duration.ofMillis(493));
    assertThat(HeaderTimes.millis("1574.5")).isEqualTo(Duration.ofNanos(1_574_500_000));
    assertThat(HeaderTimes.seconds("9".repeat(40))).isEqualTo(Duration.ofDays(50 * 365));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994"
      })
  void readsTheThreeHttpDates(String text) {
    assertThat(HeaderTimes.httpDate(text, NOW)).isEqualTo("1994-11-06T08:49:37Z");
  }

  @Test
  void aTwoDigitYearOverFiftyAheadIsInThePast() {
    assertThat(HeaderTimes.httpDate("Friday, 06-Nov-76 00:00:00 GMT", NOW))
        .isEqualTo("2076-11-06T00:00:00Z");
    assertThat(HeaderTimes.httpDate("Sunday, 06-Nov-77 00:00:00 GMT", NOW))
        .isEqualTo("1977-11-06T00:00:00Z");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "30|PT30S",
        "6m0s|PT6M",
        "1793880754|PT754S",
        "1793880000500|PT0.5S",
        "1693880754|PT0S",
        "2026-11-05T13:01:09.5+01:00|PT69.5S",
        "Thu, 05 Nov 2026 12:01:30 GMT|PT90S",
        "2020-01-01T00:00:00Z|PT0S"
      })
  void readsEveryFormOfReset(String text, Duration expected) {
    assertThat(HeaderTimes.reset(text, NOW)).isEqualTo(expected);
  }

  @ParameterizedTest
  @NullAndEmptySource
  @ValueSource(
      strings = {
        "-5",
        "-1s",
        "5d",
        "1e3",
        "NaN",
        "Infinity",
        "12abc",
        "1s2",
        "x1s",
        "1.2.3",
        ".",
        "0x10",
        "Mon, 31 Feb 2026 12:00:00 GMT",
        "Mon, 01 Foo 2026 12:00:00 GMT",
        "2026-11-05T12:00:00"
      })
  void unreadableTextIsNoWait(String text) {
    assertThat(HeaderTimes.reset(text, NOW)).isNull();
    assertThat(HeaderTimes.retryAfter(text, NOW)).isNull();
    assertThat(HeaderTimes.millis(text)).isNull();
    assertThat(HeaderTimes.serverTime(text, NOW)).isEqualTo(NOW);
  }

  @Property(seed = "1", tries = 300)
  void aDurationSurvivesGoNotation(@ForAll @LongRange(max = 1_000_000_000_000L) long millis) {
    Duration wait = Duration.ofMillis(millis);
    String text =
        String.format(
            Locale.ROOT,
            "%dh%dm%d.%03ds",
            wait.toHours(),
            wait.toMinutesPart(),
            wait.toSecondsPart(),
            wait.toMillisPart());
    assertThat(HeaderTimes.goDuration(text)).isEqualTo(wait);
  }

  @Property(seed = "2", tries = 2000)
  void anyTextGivesNothingOrAWaitInRange(
      @ForAll @NumericChars @Chars({'.', '-', ':', 'h', 'm', 's', 'T', ' '}) @StringLength(max = 24)
          String text) {
    Duration wait = HeaderTimes.reset(text, NOW);
    if (wait != null) {
      assertThat(wait).isBetween(Duration.ZERO, Duration.ofDays(50 * 365));
    }
  }
}
