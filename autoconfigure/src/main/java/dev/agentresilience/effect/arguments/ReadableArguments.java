package dev.agentresilience.effect.arguments;

import dev.agentresilience.value.PlainData;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Shows arguments to a person. It reads them as {@link ArgumentHash} does, so nothing is hidden.
 */
public final class ReadableArguments {
  private static final int MAX_LENGTH = 256 * 1024;
  private static final int MAX_WRITTEN_ZEROS = 100;
  private static final String CLASS_TAG = "$class ";

  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private ReadableArguments() {}

  /** Whether a field is one by which arguments are told apart. */
  public static boolean holdsData(Field field) {
    return !PlainData.isJdk(field.getDeclaringClass())
        && !Modifier.isTransient(field.getModifiers())
        && !CachedFields.isCache(field);
  }

  /** Whether a value can be compared and shown at all, as a stream or a lambda cannot. */
  public static boolean isData(@Nullable Object value) {
    try {
      new CanonicalJson(CanonicalJson.Detail.VALUE, ArgumentHash::withoutCache).write(value);
      return true;
    } catch (RuntimeException notData) {
      return false;
    }
  }

  /**
   * The arguments in their order, as JSON's maps, lists, scalars and nulls.
   *
   * @throws IllegalArgumentException if they are not plain data, or too large to be read
   */
  public static Map<String, @Nullable Object> of(Map<String, @Nullable Object> argumentsByName) {
    String canonical = ArgumentHash.canonical(argumentsByName, ArgumentHash::withoutCache);
    if (canonical.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("They are longer than 262,144 characters as JSON.");
    }
    try {
      Map<?, ?> parsed = JSON.readValue(canonical, Map.class);
      Map<String, @Nullable Object> shown = new LinkedHashMap<>();
      argumentsByName.keySet().forEach(name -> shown.put(name, plain(parsed.get(name))));
      return shown;
    } catch (JacksonException tooLong) {
      throw new IllegalArgumentException("They hold a number or a name that is too long.");
    }
  }

  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof BigDecimal number
        && number.scale() < 0
        && number.scale() > -MAX_WRITTEN_ZEROS) {
      return number.toBigInteger();
    }
    if (value instanceof List<?> list) {
      List<@Nullable Object> items = new ArrayList<>();
      list.forEach(item -> items.add(plain(item)));
      return items;
    }
    if (!(value instanceof Map<?, ?> map)) {
      return value;
    }
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    for (Map.Entry<?, ?> member : map.entrySet()) {
      String name = String.valueOf(member.getKey());
      Object content = plain(member.getValue());
      if (name.startsWith("$") && !name.startsWith("$$")) {
        return untagged(name, content);
      }
      members.put(name.startsWith("$") ? name.substring(1) : name, content);
    }
    return members;
  }

  private static @Nullable Object untagged(String tag, @Nullable Object content) {
    if (tag.startsWith(CLASS_TAG)) {
      return Collections.singletonMap(tag.substring(CLASS_TAG.length()), content);
    }
    if (tag.equals("$optional") && content instanceof List<?> held) {
      return held.isEmpty() ? null : held.get(0);
    }
    return tag.equals("$bytes") || tag.equals("$ByteBuffer")
        ? "bytes with the SHA-256 " + content
        : content;
  }
}
