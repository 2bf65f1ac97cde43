package dev.agentresilience.autoconfigure;

import dev.agentresilience.quota.Rate;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionException;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** How one kind of value is written, and its range. */
@FunctionalInterface
interface Syntax<T> {

  Pattern WHOLE = Pattern.compile("[+-]?(\\d{1,3}(,\\d{3}){1,9}|\\d[\\d_]{0,40})");
  Pattern RATE = Pattern.compile("([^/]+)/([^/]+)");
  Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]{1,256}");

  /** Keeps sums of tokens exact in Redis's scripts, which count in doubles. */
  long MOST_TOKENS = 1_000_000_000_000L;

  /** Throws {@link BadValue} for text that is not such a value. */
  T parse(String text);

  static Syntax<String> text() {
    return String::strip;
  }

  static Syntax<Boolean> flag() {
    return text ->
        convert(text, Boolean.class, "is neither true nor false", "Write true or false.");
  }

  static <E extends Enum<E>> Syntax<E> oneOf(Class<E> type) {
    String choices =
        Arrays.stream(type.getEnumConstants())
            .map(choice -> choice.name().toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(", "));
    return text ->
        convert(text, type, "is not one of the choices", "Write one of: " + choices + ".");
  }

  static Syntax<Integer> count(int min, int max) {
    return text -> amount(min, max).parse(text).intValue();
  }

  static Syntax<Long> amount(long min, long max) {
    return text -> {
      String fix = String.format(Locale.ROOT, "Write a whole number from %,d to %,d.", min, max);
      if (!WHOLE.matcher(text.strip()).matches()) {
        throw new BadValue("is not a whole number", fix);
      }
      BigDecimal number = new BigDecimal(text.strip().replaceAll("[,_]", ""));
      return within(number, BigDecimal.valueOf(min), BigDecimal.valueOf(max), fix).longValue();
    };
  }

  static Syntax<Double> decimal(int min, int max) {
    return text -> decimal(text, min, max, "Write a number from " + min + " to " + max + ".");
  }

  /** {@code 90} or {@code 90%}. Below 1 is refused, since 0.9 is more likely meant as 90%. */
  static Syntax<Double> percentage() {
    return text ->
        decimal(
            text.strip().replaceFirst("%$", ""),
            1,
            100,
            "Write a percentage from 1 to 100, such as 90 or 90%.");
  }

  /** {@code 0.3} or {@code 30%}. */
  static Syntax<Double> fraction() {
    String fix = "Write a fraction from 0 to 1, such as 0.3 or 30%.";
    return text ->
        text.strip().endsWith("%")
            ? decimal(text.strip().replaceFirst("%$", ""), 0, 100, fix) / 100
            : decimal(text, 0, 1, fix);
  }

  static Syntax<Duration> duration(String min, String max) {
    String fix =
        "Write a duration from %s to %s, as a whole number with a unit: ms, s, m, h or d."
            .formatted(min, max);
    return text -> {
      String typed = text.strip();
      if (typed.matches("[+-]?[\\d.]+") && !typed.matches("0+")) {
        throw new BadValue("has no unit", fix);
      }
      try {
        return within(
            DurationStyle.detectAndParse(typed),
            DurationStyle.detectAndParse(min),
            DurationStyle.detectAndParse(max),
            fix);
      } catch (IllegalArgumentException malformed) {
        throw new BadValue("is not a duration", fix);
      }
    };
  }

  static Syntax<Long> bytes(String min, String max) {
    String fix = "Write a size from %s to %s, such as 256KB.".formatted(min, max);
    return text -> {
      DataSize size = convert(text.toUpperCase(Locale.ROOT), DataSize.class, "is not a size", fix);
      return within(size, DataSize.parse(min), DataSize.parse(max), fix).toBytes();
    };
  }

  static Syntax<Rate> rate() {
    String fix =
        String.format(
            Locale.ROOT,
            "Write a count from 1 to %,d, a slash and a period from 1ms to 1d: 50/m, 5/10s.",
            MOST_TOKENS);
    return text -> {
      if (WHOLE.matcher(text.strip()).matches()) {
        throw new BadValue(
            "has no period",
            fix + " Inside YAML's [ ] a comma ends an item, so write 40000/m or \"40,000/m\".");
      }
      Matcher parts = RATE.matcher(text);
      if (!parts.matches()) {
        throw new BadValue("is not a rate", fix);
      }
      String period = parts.group(2).strip();
      try {
        return new Rate(
            amount(1, MOST_TOKENS).parse(parts.group(1)),
            duration("1ms", "1d").parse(period.matches("\\p{Alpha}+") ? "1" + period : period));
      } catch (BadValue part) {
        throw new BadValue("is not a rate within the range", fix);
      }
    };
  }

  static Syntax<Class<? extends Throwable>> exceptionClass() {
    String fix = "Write an exception's full class name, such as java.io.IOException.";
    return text -> {
      try {
        return ClassUtils.forName(text.strip(), null).asSubclass(Throwable.class);
      } catch (ClassNotFoundException | LinkageError | IllegalArgumentException missing) {
        throw new BadValue("is not a class on the class path", fix);
      } catch (ClassCastException other) {
        throw new BadValue("is not an exception", fix);
      }
    };
  }

  static Syntax<String> headerName() {
    return text -> {
      // "true" is a legal name, but whoever wrote it took the key for a switch.
      if (!HEADER_NAME.matcher(text.strip()).matches() || text.strip().equalsIgnoreCase("true")) {
        throw new BadValue(
            "is not the name of an HTTP header", "Write a name such as Idempotency-Key.");
      }
      return text.strip();
    };
  }

  private static double decimal(String text, int min, int max, String fix) {
    try {
      // Unlike Double, BigDecimal reads neither NaN, Infinity nor "2d".
      return within(new BigDecimal(text.strip()).doubleValue(), (double) min, (double) max, fix);
    } catch (NumberFormatException malformed) {
      throw new BadValue("is not a number", fix);
    }
  }

  private static <T> T convert(String text, Class<T> type, String fault, String fix) {
    try {
      return Optional.ofNullable(
              ApplicationConversionService.getSharedInstance().convert(text.strip(), type))
          .orElseThrow(() -> new BadValue(fault, fix));
    } catch (ConversionException malformed) {
      throw new BadValue(fault, fix);
    }
  }

  private static <T extends Comparable<? super T>> T within(T value, T min, T max, String fix) {
    if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
      throw new BadValue("is out of range", fix);
    }
    return value;
  }
}
