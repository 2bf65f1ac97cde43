package dev.agentresilience.settings;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.settings.annotation.Format.Kind;
import dev.agentresilience.spend.SpendLimit;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.Total;
import dev.agentresilience.task.command.CommandSettings;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/** Reads a value by its key's type, format and range, or throws {@link BadValue} with the fix. */
final class ValueParser {
  /** Keeps sums of tokens exact in Redis's scripts, which count in doubles. */
  static final long MOST_TOKENS = 1_000_000_000_000L;

  static final String COMMAND_FIX =
      "Write the program and each argument as an item of a list: [claude, -p, \"Check the code\"]. For a shell, name one: [sh, -c, \"...\"].";

  private static final Pattern WHOLE =
      Pattern.compile("[+-]?(\\d{1,3}(,\\d{3}){1,9}|\\d[\\d_]{0,40})");

  /** YAML hands on a small or a large number with an exponent. */
  private static final Pattern MONEY =
      Pattern.compile(
          "([1-9]\\d{0,2}(,\\d{3}){1,4}|\\d[\\d_]{0,20}|(?=\\.\\d))(\\.\\d{1,20})?([eE][+-]?\\d{1,2})?");

  private static final BigDecimal MOST_MONEY = BigDecimal.TEN.pow(12);
  private static final Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]{1,256}");
  private static final Pattern ADDRESS =
      Pattern.compile("([^<>@,\\p{Cntrl}]*<)?[^\\s<>@,;]+@[^\\s<>@,;]+(?:>)?");

  private ValueParser() {}

  /** Whether the text stands for no value. YAML turns a bare {@code off} into {@code false}. */
  static boolean isUnset(DeclaredKey key, String text) {
    if (key.format() == Kind.PROCESS_TEXT || key.format() == Kind.VERBATIM) {
      return key.isNullable() && text.isEmpty();
    }
    boolean takesText =
        key.isSecret()
            || key.format() == Kind.CONDITION
            || (key.format() == null && key.type() == String.class);
    return text.isBlank()
        || (key.isNullable() && !takesText && text.matches("(?i)\\s*(off|false)\\s*"));
  }

  static Object parse(DeclaredKey key, String typed) {
    String text = typed.strip();
    Kind format = key.format();
    if (format == null) {
      return byType(key, key.type() == Pattern.class ? typed : text);
    }
    return switch (format) {
      case FRACTION -> {
        String fix = "Write a fraction from 0 to 1, such as 0.3 or 30%.";
        yield text.endsWith("%")
            ? decimal(text.replaceFirst("%$", ""), "0", "100", fix) / 100
            : decimal(text, "0", "1", fix);
      }
      case PERCENTAGE ->
          decimal(
              text.replaceFirst("%$", ""),
              "1",
              "100",
              "Write a percentage from 1 to 100, such as 90 or 90%.");
      case ATTEMPTS_OR_UNKNOWN ->
          read(
              () ->
                  text.equalsIgnoreCase("unknown")
                      ? "unknown"
                      : Long.toString(whole(text, 1, 1_000_000)),
              "is not a number of attempts",
              "Write a whole number from 1 to 1,000,000. The first counts too. Or write unknown.");
      // "true" is a legal name, but whoever wrote it took the key for a switch.
      case HEADER_NAME ->
          check(
              text,
              HEADER_NAME.matcher(text).matches() && !text.equalsIgnoreCase("true"),
              "is not the name of an HTTP header",
              "Write a name such as Idempotency-Key.");
      case MAIL_ADDRESS ->
          check(
              text,
              ADDRESS.matcher(text).matches() && text.contains("<") == text.endsWith(">"),
              "is not a mail address",
              "Write one such as ops@example.com or Ops <ops@example.com>.");
      case DOMAIN, TEXT_OR_OFF, CONDITION -> text;
      case ENCRYPTION_KEY -> encryptionKey(text);
      case VERBATIM -> typed;
      case PROCESS_TEXT -> {
        check(
            typed,
            !typed.contains("\0"),
            "holds a NUL character, which no process can be given",
            "Remove it.");
        yield check(
            typed,
            CommandSettings.arrivesWhole(typed),
            "holds a character that this JVM's locale lacks, so the command would get a question mark",
            "Start the application with LANG=C.UTF-8, or remove the character.");
      }
    };
  }

  /** The items in one text, which is a whole list or has an index in one. */
  static List<Object> parseItems(
      DeclaredKey key, String text, boolean indexed, Function<Object, Object> then) {
    // Outside YAML, the brackets of a list that was copied from it arrive as text.
    String bare = text.strip().replaceFirst("^\\[(.*)]$", "$1");
    if (key.format() == Kind.PROCESS_TEXT) {
      List<String> words =
          indexed ? List.of(text) : Arrays.stream(bare.split(",", -1)).map(String::strip).toList();
      check(
          text,
          indexed || !words.get(0).contains(" "),
          "is a command line, and no shell reads it",
          COMMAND_FIX);
      return bare.isEmpty() && !indexed
          ? List.of()
          : words.stream().map(word -> parse(key, word)).toList();
    }
    // A rate ends in a letter, so a comma after a digit groups thousands.
    String separator =
        key.type() == Rate.class || key.type() == SpendLimit.class
            ? "(?<!\\d),"
            : key.format() == Kind.MAIL_ADDRESS ? "[,;]" : ",";
    List<String> items =
        Arrays.stream(bare.split(separator, -1)).filter(item -> !item.isBlank()).toList();
    List<Object> values = new ArrayList<>();
    for (String item : items) {
      try {
        values.add(then.apply(parse(key, item)));
      } catch (BadValue bad) {
        throw items.size() == 1 || key.isSecret() ? bad : bad.inItem(item);
      }
    }
    return values;
  }

  /** Of two rates with one period the lower implies the other, so each period is kept once. */
  static List<Object> withoutRepeats(DeclaredKey key, List<Object> items) {
    Map<Object, Object> kept = new LinkedHashMap<>();
    for (Object item : items) {
      kept.merge(
          item instanceof Rate rate ? rate.period() : item,
          item,
          (a, b) -> a instanceof Rate first && first.amount() > ((Rate) b).amount() ? b : a);
    }
    return List.copyOf(key.format() == Kind.PROCESS_TEXT ? items : kept.values());
  }

  private static Object byType(DeclaredKey key, String text) {
    Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(key.type());
    if (type == String.class) {
      return text;
    } else if (type == Boolean.class) {
      return convert(text, type, "is neither true nor false", "Write true or false.");
    } else if (type == Integer.class || type == Long.class) {
      return whole(text, Long.parseLong(key.range().min()), Long.parseLong(key.range().max()));
    } else if (type == Double.class) {
      String min = key.range().min();
      return decimal(
          text,
          min,
          key.range().max(),
          "Write a number from %s to %s.".formatted(min, key.range().max()));
    } else if (type == Duration.class) {
      return duration(text, key.range().min(), key.range().max());
    } else if (type == DataSize.class) {
      String fix =
          "Write a size from %s to %s, such as 256KB."
              .formatted(key.range().min(), key.range().max());
      DataSize size = convert(text.toUpperCase(Locale.ROOT), DataSize.class, "is not a size", fix);
      return within(
          size, DataSize.parse(key.range().min()), DataSize.parse(key.range().max()), fix);
    } else if (type == SchemaCreation.class && text.matches("(?i)true|false")) {
      return Boolean.parseBoolean(text) ? SchemaCreation.ALWAYS : SchemaCreation.NEVER;
    } else if (type.isEnum()) {
      String choices = StringUtils.arrayToDelimitedString(type.getEnumConstants(), ", ");
      return convert(
          text,
          type,
          "is not one of the choices",
          "Write one of: " + choices.toLowerCase(Locale.ROOT) + ".");
    } else if (type == Rate.class) {
      return rate(text);
    } else if (type == BigDecimal.class) {
      return money(text);
    } else if (type == SpendLimit.class) {
      return spendLimit(text);
    } else if (type == Class.class) {
      String fix = "Write an exception's full class name, such as java.io.IOException.";
      Class<?> named =
          read(
              () -> ClassUtils.resolveClassName(text, null),
              "is not a class on the class path",
              fix);
      return check(named, Throwable.class.isAssignableFrom(named), "is not an exception", fix);
    } else if (type == URI.class) {
      return read(
          () -> HttpRequest.newBuilder(URI.create(text)).build().uri(),
          "is not an HTTP address",
          "Write the whole URL, beginning with https://.");
    } else if (type == ZoneId.class) {
      return read(
          () -> ZoneId.of(text), "is not a time zone", "Write one such as Europe/Zurich or UTC.");
    } else if (type == Path.class) {
      return read(
          () -> Path.of(text), "is not a path", "Write the directory in which the command starts.");
    } else if (type == Pattern.class) {
      try {
        return Pattern.compile(text, Pattern.MULTILINE);
      } catch (PatternSyntaxException malformed) {
        throw new BadValue(
            "is not a regular expression: " + malformed.getDescription(),
            "Correct it, or put plain text between \\Q and \\E.");
      }
    }
    throw new IllegalStateException("No parser for " + type + ", the type of " + key.name());
  }

  /** A key must be the same key whether YAML, a properties file or a variable holds it. */
  private static String encryptionKey(String text) {
    String fix = "Make a key with: openssl rand -base64 32. Commas separate keys.";
    String key = text.replaceAll("^[\"']|[\"']$", "");
    check(
        key,
        key.chars().allMatch(each -> each >= ' ' && each <= '~'),
        "holds a key with a line break, or with another character that is not printable ASCII",
        fix);
    return check(key, key.length() >= 24, "holds a key of fewer than 24 characters", fix);
  }

  private static long whole(String text, long min, long max) {
    BigInteger number =
        WHOLE.matcher(text).matches()
            ? new BigInteger(text.replace(",", "").replace("_", ""))
            : null;
    if (number != null
        && number.bitLength() < Long.SIZE
        && number.longValue() >= min
        && number.longValue() <= max) {
      return number.longValue();
    }
    // Only for a mistake, because grouping digits loads the JDK's locale data.
    throw new BadValue(
        number == null ? "is not a whole number" : "is out of range",
        String.format(Locale.ROOT, "Write a whole number from %,d to %,d.", min, max));
  }

  private static double decimal(String text, String min, String max, String fix) {
    // Unlike Double, BigDecimal reads neither NaN, Infinity nor "2d".
    Double number = read(() -> new BigDecimal(text.strip()).doubleValue(), "is not a number", fix);
    return within(number, Double.valueOf(min), Double.valueOf(max), fix);
  }

  private static Duration duration(String text, String min, String max) {
    String fix =
        "Write a duration from %s to %s, as a whole number with a unit: ms, s, m, h or d."
            .formatted(min, max);
    check(text, !text.matches("[+-]?[\\d.]+") || text.matches("0+"), "has no unit", fix);
    Duration value = read(() -> DurationStyle.detectAndParse(text), "is not a duration", fix);
    return within(value, DurationStyle.detectAndParse(min), DurationStyle.detectAndParse(max), fix);
  }

  private static Rate rate(String text) {
    String fix =
        "Write a count from 1 to 1,000,000,000,000, a slash and a period from 1ms to 1d: 50/m, 5/10s.";
    check(
        text,
        !WHOLE.matcher(text).matches(),
        "has no period",
        fix + " Inside YAML's [ ] a comma ends an item, so write 40000/m or \"40,000/m\".");
    String[] parts = check(text, text.matches("[^/]+/[^/]+"), "is not a rate", fix).split("/", -1);
    String period = parts[1].strip().replaceFirst("^\\p{Alpha}+$", "1$0");
    return read(
        () -> new Rate(whole(parts[0].strip(), 1, MOST_TOKENS), duration(period, "1ms", "1d")),
        "is not a rate within the range",
        fix);
  }

  /** A comma is refused where it could be a decimal one, as in 2,50 and 0,075. */
  private static BigDecimal money(String text) {
    String fix =
        "Write an amount from 0 to 1,000,000,000,000 with no currency, a point and at most 6 decimals, such as 2.50.";
    check(text, MONEY.matcher(text).matches(), "is not an amount of money", fix);
    BigDecimal amount = new BigDecimal(text.replaceAll("[,_]", ""));
    check(text, amount.stripTrailingZeros().scale() <= 6, "has too many decimals", fix);
    return Total.plain(within(amount, BigDecimal.ZERO, MOST_MONEY, fix));
  }

  private static SpendLimit spendLimit(String text) {
    String fix =
        "Write an amount, a slash and hour, day, week or month, such as 20/month. Inside YAML's [ ] a comma ends an item, so write 5000/month.";
    String[] parts = check(text, text.matches("[^/]+/[^/]+"), "has no period", fix).split("/", -1);
    SpendLimit.Period period =
        switch (parts[1].strip().toLowerCase(Locale.ROOT)) {
          case "hour", "h", "1h" -> SpendLimit.Period.HOUR;
          case "day", "d", "1d" -> SpendLimit.Period.DAY;
          case "week", "w" -> SpendLimit.Period.WEEK;
          case "month", "mo" -> SpendLimit.Period.MONTH;
          default -> throw new BadValue("has no period of the calendar", fix);
        };
    return new SpendLimit(money(parts[0].strip()), period);
  }

  private static <T> T convert(String text, Class<T> type, String fault, String fix) {
    return read(
        () -> requireNonNull(ApplicationConversionService.getSharedInstance().convert(text, type)),
        fault,
        fix);
  }

  /** The cause is dropped, since its message can hold the value. */
  private static <T> T read(Supplier<T> parser, String fault, String fix) {
    try {
      return parser.get();
    } catch (RuntimeException malformed) {
      throw new BadValue(fault, fix);
    }
  }

  private static <T extends Comparable<? super T>> T within(T value, T min, T max, String fix) {
    return check(
        value, value.compareTo(min) >= 0 && value.compareTo(max) <= 0, "is out of range", fix);
  }

  private static <T> T check(T value, boolean good, String fault, String fix) {
    if (!good) {
      throw new BadValue(fault, fix);
    }
    return value;
  }
}
