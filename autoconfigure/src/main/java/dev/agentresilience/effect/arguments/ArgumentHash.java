package dev.agentresilience.effect.arguments;

import dev.agentresilience.effect.arguments.CanonicalJson.Detail;
import dev.agentresilience.effect.arguments.CanonicalJson.FieldReader;
import dev.agentresilience.store.Digests;
import dev.agentresilience.value.UnfitValueException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Tells whether two calls have the same arguments, in any process and after any restart. */
public final class ArgumentHash {

  private ArgumentHash() {}

  /**
   * The SHA-256 of the arguments' canonical JSON, with every cache empty, as 43 characters of
   * URL-safe Base64. An argument may be null.
   *
   * @throws IllegalArgumentException if an argument is not plain data; it names the parameter
   */
  public static String of(Map<String, @Nullable Object> argumentsByName) {
    return of(argumentsByName, ArgumentHash::withEmptyCache);
  }

  static String of(Map<String, @Nullable Object> argumentsByName, FieldReader fields) {
    return Digests.ofJson(canonical(argumentsByName, fields));
  }

  static String canonical(Map<String, @Nullable Object> argumentsByName, FieldReader fields) {
    return joined(each(argumentsByName, fields, UnaryOperator.identity()));
  }

  /** Each argument's canonical JSON. The operator gives the name that a message calls it by. */
  static SortedMap<String, String> each(
      Map<String, @Nullable Object> arguments, FieldReader fields, UnaryOperator<String> shown) {
    CanonicalJson json = new CanonicalJson(Detail.VALUE, fields);
    SortedMap<String, String> written = new TreeMap<>();
    for (Map.Entry<String, @Nullable Object> argument : arguments.entrySet()) {
      try {
        written.put(argument.getKey(), json.write(argument.getValue()));
      } catch (RuntimeException failure) {
        throw new IllegalArgumentException(
            "The argument '"
                + shown.apply(argument.getKey())
                + "' cannot be compared with an earlier call's: it "
                + UnfitValueException.from(failure).getMessage()
                + ". Pass plain data, or list the parameter in ignoreArguments.");
      }
    }
    return written;
  }

  static String joined(SortedMap<String, String> written) {
    CanonicalJson json = new CanonicalJson(Detail.VALUE);
    StringJoiner members = new StringJoiner(",", "{", "}");
    written.forEach((name, value) -> members.add(json.write(name) + ":" + value));
    return members.toString();
  }

  /** Empty rather than left out, so that a new object has the hash that all its fields give. */
  static @Nullable Object withEmptyCache(Field field, Object owner) {
    return CachedFields.isCacheIn(field, owner)
        ? unset(field)
        : ReflectionUtils.getField(field, owner);
  }

  static @Nullable Object withoutCache(Field field, Object owner) {
    return CachedFields.isCacheIn(field, owner) ? null : ReflectionUtils.getField(field, owner);
  }

  /** What a field holds before anything is written to it. */
  static @Nullable Object unset(Field field) {
    return field.getType().isPrimitive()
        ? Array.get(Array.newInstance(field.getType(), 1), 0)
        : null;
  }
}
