package dev.agentresilience.tool;

import dev.agentresilience.effect.arguments.ToolKey;
import java.math.BigDecimal;
import java.net.URI;
import java.time.temporal.TemporalAccessor;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.spel.support.StandardTypeConverter;

/**
 * Turns the value of a key, or of a part that SpEL joins into one, into text that is the same on
 * every repeat. Left to itself SpEL may write an object by its identity, which would make a new
 * effect of each repeat.
 */
public final class KeyConverter implements TypeConverter {
  private static final TypeConverter STANDARD = new StandardTypeConverter();

  private final Map<String, Object> hashed = new HashMap<>();

  private KeyConverter() {}

  /**
   * The key that an expression gives.
   *
   * @throws IllegalArgumentException if a part is missing, or cannot be compared
   */
  public static ToolKey evaluate(
      ToolExpression key,
      @Nullable Object[] arguments,
      @Nullable String run,
      @Nullable String scope) {
    KeyConverter converter = new KeyConverter();
    String text = converter.of(key.evaluateWhole(arguments, run, scope, converter));
    Map<String, Object> objects = new LinkedHashMap<>();
    converter.hashed.entrySet().stream()
        .filter(part -> text.contains(part.getKey()))
        .sorted(Comparator.comparing(part -> text.indexOf(part.getKey())))
        .forEach(part -> objects.put(part.getKey(), part.getValue()));
    return new ToolKey(text, objects);
  }

  private String of(@Nullable Object value) {
    if (value == null
        || (value instanceof Collection<?> parts
            && (parts.isEmpty() || parts.stream().anyMatch(Objects::isNull)))) {
      throw new IllegalArgumentException("A part of the key is missing");
    }
    if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.stripTrailingZeros().toString();
    }
    boolean readable =
        value instanceof CharSequence
            || value instanceof Number
            || value instanceof Boolean
            || value instanceof Character
            || value instanceof UUID
            || value instanceof URI
            || value instanceof TemporalAccessor;
    if (readable) {
      return value.toString();
    }
    String hash = ToolKey.hashOf(value);
    hashed.put(hash, value);
    return hash;
  }

  @Override
  public boolean canConvert(@Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class || STANDARD.canConvert(source, target);
  }

  @Override
  public @Nullable Object convertValue(
      @Nullable Object value, @Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class
        ? of(value)
        : STANDARD.convertValue(value, source, target);
  }
}
