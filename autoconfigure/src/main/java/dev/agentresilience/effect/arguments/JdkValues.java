package dev.agentresilience.effect.arguments;

import dev.agentresilience.store.Digests;
import dev.agentresilience.value.PlainData;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/** Formats the JDK's value types in ways that depend on no JVM, locale or default time zone. */
final class JdkValues {

  /** A value as text, with a tag that keeps it apart from the same text of another type. */
  record TaggedText(String tag, String text) {}

  private static final List<Class<?>> FORMATTED_BY_TO_STRING =
      List.of(
          UUID.class,
          URI.class,
          URL.class,
          Locale.class,
          Currency.class,
          Charset.class,
          Path.class,
          File.class,
          ZoneId.class);

  private JdkValues() {}

  /** Null for a type that is not known here. */
  @SuppressWarnings("JavaUtilDate") // Applications still pass them.
  static @Nullable TaggedText format(Object value) {
    if (value instanceof byte[] bytes) {
      return new TaggedText("bytes", Digests.ofBytes(bytes));
    }
    if (!PlainData.isJdk(value.getClass())) {
      return null;
    }
    for (Class<?> type : FORMATTED_BY_TO_STRING) {
      if (type.isInstance(value)) {
        return new TaggedText(type.getSimpleName(), value.toString());
      }
    }
    if (value instanceof TemporalAccessor || value instanceof TemporalAmount) {
      return new TaggedText(value.getClass().getSimpleName(), value.toString());
    }
    if (value instanceof Timestamp timestamp) {
      return new TaggedText("Timestamp", timestamp.toInstant().toString());
    }
    if (value instanceof java.sql.Date || value instanceof Time) {
      // These stand for a local date or time, which their milliseconds give only with a zone.
      return new TaggedText("sql." + value.getClass().getSimpleName(), value.toString());
    }
    if (value instanceof Date date) {
      return new TaggedText("Date", date.toInstant().toString());
    }
    if (value instanceof Calendar calendar) {
      return new TaggedText(
          "Calendar", calendar.toInstant() + " " + calendar.getTimeZone().getID());
    }
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return new TaggedText("ByteBuffer", Digests.ofBytes(bytes));
    }
    return null;
  }

  /** The number's own digits. {@code Double.toString} gives other digits from Java 19 on. */
  static String digitsOf(Number number) {
    if (number instanceof Double value) {
      return NumberOutput.toString(value.doubleValue(), true);
    }
    return number instanceof Float value
        ? NumberOutput.toString(value.floatValue(), true)
        : number.toString();
  }

  static boolean isFinite(Number number) {
    return number instanceof BigDecimal
        || number instanceof BigInteger
        || Double.isFinite(number.doubleValue());
  }

  /** One text for a finite value, whatever its type and scale: 1500 is {@code 15e2}. */
  static String byValue(Number number) {
    BigDecimal decimal =
        number instanceof BigDecimal exact ? exact : new BigDecimal(digitsOf(number));
    if (decimal.signum() == 0) {
      return "0";
    }
    // Not stripTrailingZeros, which is quadratic, nor toPlainString, which expands 1e999999999.
    String digits = decimal.unscaledValue().toString();
    int end = digits.length();
    while (digits.charAt(end - 1) == '0') {
      end--;
    }
    long exponent = (long) digits.length() - end - decimal.scale();
    return digits.substring(0, end) + (exponent == 0 ? "" : "e" + exponent);
  }
}
