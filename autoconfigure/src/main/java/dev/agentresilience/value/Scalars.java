package dev.agentresilience.value;

import static java.util.Map.entry;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.Date;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;

/** The JDK's values that come back where only {@code Object} is declared. */
final class Scalars {
  private static final String NANOS = "nanos:";

  /** The tags are stored, so none may change. */
  private static final Map<String, Class<?>> CLASSES =
      Map.ofEntries(
          entry("byte", Byte.class),
          entry("short", Short.class),
          entry("int", Integer.class),
          entry("long", Long.class),
          entry("big-integer", BigInteger.class),
          entry("float", Float.class),
          entry("double", Double.class),
          entry("decimal", BigDecimal.class),
          entry("boolean", Boolean.class),
          entry("char", Character.class),
          entry("bytes", byte[].class),
          entry("ints", int[].class),
          entry("longs", long[].class),
          entry("floats", float[].class),
          entry("doubles", double[].class),
          entry("strings", String[].class),
          entry("uuid", UUID.class),
          entry("uri", URI.class),
          entry("locale", Locale.class),
          entry("currency", Currency.class),
          entry("instant", Instant.class),
          entry("local-date", LocalDate.class),
          entry("local-time", LocalTime.class),
          entry("local-date-time", LocalDateTime.class),
          entry("offset-time", OffsetTime.class),
          entry("offset-date-time", OffsetDateTime.class),
          entry("zoned-date-time", ZonedDateTime.class),
          entry("zone", ZoneId.class),
          entry("duration", Duration.class),
          entry("period", Period.class),
          entry("year", Year.class),
          entry("year-month", YearMonth.class),
          entry("month", Month.class),
          entry("month-day", MonthDay.class),
          entry("day-of-week", DayOfWeek.class),
          entry("date", Date.class),
          entry("sql-date", java.sql.Date.class),
          entry("sql-time", Time.class),
          entry("timestamp", Timestamp.class));

  private static final Map<Class<?>, String> TAGS =
      CLASSES.entrySet().stream().collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey));

  private Scalars() {}

  static @Nullable String nameOf(Object value) {
    return TAGS.get(value instanceof ZoneId ? ZoneId.class : value.getClass());
  }

  static @Nullable Class<?> classNamed(String name) {
    return CLASSES.get(name);
  }

  /** Null where the JSON alone gives the value back, and for what is no scalar. */
  static @Nullable String tagOf(Object value) {
    boolean evident =
        value instanceof Integer
            || value instanceof Boolean
            || (value instanceof Long number && number != number.intValue())
            || (value instanceof Double number && Double.isFinite(number));
    return evident ? null : nameOf(value);
  }

  /** Jackson writes a timestamp to the millisecond, and databases keep more. */
  static @Nullable String nanosTagOf(Object value) {
    return value instanceof Timestamp time && time.getNanos() % 1_000_000 != 0
        ? NANOS + time.getNanos()
        : null;
  }

  /** The class that the current value's tag names, or null. */
  static @Nullable Class<?> tagged(JsonParser parser) {
    String tag = TagParser.take(parser, CLASSES::containsKey);
    return tag == null ? null : CLASSES.get(tag);
  }

  /** A scalar by its tag, or else by its JSON. */
  static @Nullable Object read(JsonParser parser, DeserializationContext context) {
    Class<?> tagged = tagged(parser);
    if (tagged != null) {
      return context.readValue(parser, tagged);
    }
    return switch (parser.currentToken()) {
      case VALUE_STRING -> parser.getString();
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> fraction(parser.getString());
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NULL -> null;
      default -> context.handleUnexpectedToken(Object.class, parser);
    };
  }

  /** A double, unless that would lose digits. Java 17 and later ones spell some doubles apart. */
  private static Object fraction(String text) {
    BigDecimal exact = new BigDecimal(text);
    double near = Double.parseDouble(text);
    boolean whole =
        Double.isFinite(near)
            && (exact.compareTo(BigDecimal.valueOf(near)) == 0
                || exact.compareTo(new BigDecimal(NumberOutput.toString(near, true))) == 0);
    return whole ? (Object) near : exact;
  }

  /** Reads a declared {@code Date} or {@code Timestamp} as the kind of date that it was. */
  static final class DateReader extends DelegatingDeserializer {
    DateReader(ValueDeserializer<?> delegate) {
      super(delegate);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
      return new DateReader(delegate);
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context) {
      String subclass = TagParser.take(parser, this::namesSubclass);
      if (subclass != null) {
        return context.readValue(parser, CLASSES.get(subclass));
      }
      Object date = super.deserialize(parser, context);
      String nanos = TagParser.take(parser, tag -> tag.startsWith(NANOS));
      if (nanos != null && date instanceof Timestamp time) {
        time.setNanos(Integer.parseInt(nanos.substring(NANOS.length())));
      }
      return date;
    }

    private boolean namesSubclass(String tag) {
      Class<?> named = CLASSES.get(tag);
      return named != null && named.getSuperclass() == handledType();
    }
  }
}
