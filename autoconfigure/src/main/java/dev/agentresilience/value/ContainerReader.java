package dev.agentresilience.value;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.std.StdDeserializer;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.type.TypeFactory;

/**
 * Reads a declared {@code Collection} or {@code Map} as the kind that it was: a set, a map whose
 * keys are no text, or one that ignores their case, as a row from {@code JdbcTemplate} does.
 */
final class ContainerReader extends StdDeserializer<Object> {
  static final String ARRAY = "array";

  private static final String SET = "set";
  private static final String ANY_CASE = "any-case";
  private static final String KEYS = "keys:";

  private final JavaType declared;
  private final @Nullable ValueDeserializer<Object> contents;

  ContainerReader(JavaType declared) {
    this(declared, null);
  }

  private ContainerReader(JavaType declared, @Nullable ValueDeserializer<Object> contents) {
    super(declared);
    this.declared = declared;
    this.contents = contents;
  }

  static @Nullable String tagOf(@Nullable Object container) {
    if (container instanceof Map<?, ?> map) {
      if (map instanceof LinkedCaseInsensitiveMap
          || (map instanceof SortedMap<?, ?> sorted
              && String.CASE_INSENSITIVE_ORDER.equals(sorted.comparator()))) {
        return ANY_CASE;
      }
      Object key = map.isEmpty() ? null : map.entrySet().iterator().next().getKey();
      String name = key == null ? null : Scalars.nameOf(key);
      return name == null ? null : KEYS + name;
    }
    if (container instanceof Set) {
      return SET;
    }
    return container != null && container.getClass() == Object[].class ? ARRAY : null;
  }

  @Override
  public ValueDeserializer<?> createContextual(
      DeserializationContext context, BeanProperty property) {
    TypeFactory types = context.getTypeFactory();
    JavaType concrete =
        declared.isMapLikeType()
            ? types.constructMapType(
                LinkedHashMap.class, declared.getKeyType(), declared.getContentType())
            : types.constructCollectionType(ArrayList.class, declared.getContentType());
    return new ContainerReader(
        declared, context.findContextualValueDeserializer(concrete, property));
  }

  @Override
  public Object deserialize(JsonParser parser, DeserializationContext context) {
    String tag = TagParser.take(parser, this::applies);
    Object read = requireNonNull(contents).deserialize(parser, context);
    if (tag == null) {
      return read;
    }
    if (tag.equals(SET)) {
      return new LinkedHashSet<>((List<?>) read);
    }
    if (tag.equals(ANY_CASE)) {
      Map<String, Object> anyCase = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
      ((Map<?, ?>) read).forEach((key, value) -> anyCase.put((String) key, value));
      return anyCase;
    }
    KeyDeserializer keys =
        context.findKeyDeserializer(
            context.constructType(Scalars.classNamed(tag.substring(KEYS.length()))), null);
    Map<Object, Object> keyed = new LinkedHashMap<>();
    ((Map<?, ?>) read)
        .forEach((key, value) -> keyed.put(keys.deserializeKey((String) key, context), value));
    return keyed;
  }

  private boolean applies(String tag) {
    if (!declared.isMapLikeType()) {
      return tag.equals(SET);
    }
    JavaType key = declared.getKeyType();
    return tag.equals(ANY_CASE)
        ? key.getRawClass().isAssignableFrom(String.class)
        : tag.startsWith(KEYS) && key.isJavaLangObject();
  }

  @Override
  public Object deserializeWithType(
      JsonParser parser, DeserializationContext context, TypeDeserializer types) {
    return requireNonNull(contents).deserializeWithType(parser, context, types);
  }

  @Override
  public Object getEmptyValue(DeserializationContext context) {
    return requireNonNull(contents).getEmptyValue(context);
  }

  @Override
  public SettableBeanProperty findBackReference(String name) {
    return requireNonNull(contents).findBackReference(name);
  }
}
