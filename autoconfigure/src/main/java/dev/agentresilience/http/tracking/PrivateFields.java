package dev.agentresilience.http.tracking;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches private fields. Spring's builders have no getter for their request factory, and its
 * requests none for the client's own. A test of each client holds the names.
 */
final class PrivateFields {
  private PrivateFields() {}

  /** Null where the field is missing or holds something else. */
  static <T> @Nullable T read(@Nullable Object owner, String name, Class<T> type) {
    Field field = owner == null ? null : ReflectionUtils.findField(owner.getClass(), name);
    Object value =
        field != null && field.trySetAccessible() ? ReflectionUtils.getField(field, owner) : null;
    return type.isInstance(value) ? type.cast(value) : null;
  }

  /** Only for an object of one request, never one that the application shares. */
  static <T> void replace(Object owner, String name, Class<T> type, UnaryOperator<T> change) {
    T value = read(owner, name, type);
    if (value != null) {
      Field field = requireNonNull(ReflectionUtils.findField(owner.getClass(), name));
      ReflectionUtils.makeAccessible(field);
      ReflectionUtils.setField(field, owner, change.apply(value));
    }
  }
}
