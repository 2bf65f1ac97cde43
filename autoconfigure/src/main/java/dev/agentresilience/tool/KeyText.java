package dev.agentresilience.tool;

import dev.agentresilience.effect.ArgumentHash;
import java.math.BigDecimal;
import java.net.URI;
import java.time.temporal.TemporalAccessor;
import java.util.Collection;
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
final class KeyText implements TypeConverter {
  private final TypeConverter standard = new StandardTypeConverter();

  /**
   * The text of a value.
   *
   * @throws IllegalArgumentException if it is missing, or cannot be compared
   */
  static String of(@Nullable Object value) {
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
    return readable ? value.toString() : ArgumentHash.of(Map.of("key", value));
  }

  @Override
  public boolean canConvert(@Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class || standard.canConvert(source, target);
  }

  @Override
  public @Nullable Object convertValue(
      @Nullable Object value, @Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class
        ? of(value)
        : standard.convertValue(value, source, target);
  }
}
