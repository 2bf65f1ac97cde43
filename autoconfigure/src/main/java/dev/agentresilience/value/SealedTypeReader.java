package dev.agentresilience.value;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.util.TokenBuffer;

/**
 * Reads a sealed type. The stored name only chooses among the classes that the declared type
 * permits, so nothing is loaded by it.
 */
final class SealedTypeReader extends DelegatingDeserializer {
  static final String TAG = "variant:";

  /** Where an operator names a variant that its fields do not tell from another. */
  static final String NAME_FIELD = "@type";

  private final JavaType sealed;
  private final List<Class<?>> variants;

  SealedTypeReader(JavaType sealed, ValueDeserializer<?> delegate) {
    super(delegate);
    this.sealed = sealed;
    variants = of(sealed.getRawClass());
  }

  /** An enum whose constants have bodies is sealed too, but is stored by their names. */
  static boolean isSealed(Class<?> type) {
    return type.isSealed() && !type.isEnum() && !PlainData.isJdk(type);
  }

  /** The classes that a value of this type can have, and the open types that it permits. */
  static List<Class<?>> of(Class<?> type) {
    if (!isSealed(type)) {
      return List.of(type);
    }
    return Stream.<Class<?>>concat(
            Modifier.isAbstract(type.getModifiers()) ? Stream.empty() : Stream.of(type),
            Arrays.stream(type.getPermittedSubclasses()).flatMap(sub -> of(sub).stream()))
        .distinct()
        .toList();
  }

  /** Null for a class that belongs to no sealed type. */
  static @Nullable String tagOf(Class<?> type) {
    boolean constantWithBody = type.getSuperclass() != null && type.getSuperclass().isEnum();
    Class<?> variant = constantWithBody ? type.getSuperclass() : type;
    return isSealed(variant) || sealedTypeOf(variant) != null
        ? TAG + ClassUtils.getShortName(variant)
        : null;
  }

  /** A sealed type that permits this class, or null. */
  static @Nullable Class<?> sealedTypeOf(Class<?> type) {
    return Stream.<Class<?>>concat(
            Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
        .filter(SealedTypeReader::isSealed)
        .findFirst()
        .orElse(null);
  }

  @Override
  protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
    return new SealedTypeReader(sealed, delegate);
  }

  @Override
  public Object deserialize(JsonParser parser, DeserializationContext context) {
    // A value of the declared class itself needs no tag.
    String own = TAG + ClassUtils.getShortName(sealed.getRawClass());
    String tag = TagParser.take(parser, name -> name.startsWith(TAG) && !name.equals(own));
    if (tag != null) {
      return readAs(named(tag.substring(TAG.length())), parser, context);
    }
    if (sealed.isConcrete()) {
      return super.deserialize(parser, context);
    }
    TokenBuffer buffer = context.bufferAsCopyOfValue(parser);
    Class<?> variant = recognise(buffer.asParserOnFirstToken(context), context);
    return readAs(variant, buffer.asParserOnFirstToken(context), context);
  }

  private Object readAs(Class<?> variant, JsonParser parser, DeserializationContext context) {
    return sealed.hasRawClass(variant)
        ? super.deserialize(parser, context)
        : context.readValue(parser, context.constructSpecializedType(sealed, variant));
  }

  /** The enclosing class counts only where two share a simple name, so a variant may be moved. */
  private Class<?> named(String name) {
    String simple = name.substring(name.lastIndexOf('.') + 1);
    boolean unmoved =
        variants.stream().anyMatch(variant -> ClassUtils.getShortName(variant).equals(name));
    return only(
        variant ->
            unmoved
                ? ClassUtils.getShortName(variant).equals(name)
                : variant.getSimpleName().equals(simple));
  }

  /** For JSON with no tags: an operator's, or a map's. */
  private Class<?> recognise(JsonParser parser, DeserializationContext context) {
    if (!parser.isExpectedStartObjectToken()) {
      String text = parser.getString();
      return only(
          variant ->
              variant.isEnum()
                  && Arrays.stream(variant.getEnumConstants())
                      .anyMatch(constant -> ((Enum<?>) constant).name().equals(text)));
    }
    Set<Object> fields = new HashSet<>();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      if (parser.nextToken() == JsonToken.VALUE_STRING && name.equals(NAME_FIELD)) {
        return named(parser.getString());
      }
      fields.add(name);
      parser.skipChildren();
    }
    return only(
        variant -> {
          Collection<Object> known =
              context
                  .findRootValueDeserializer(context.constructType(variant))
                  .getKnownPropertyNames();
          return known != null && fields.equals(new HashSet<>(known));
        });
  }

  private Class<?> only(Predicate<Class<?>> matches) {
    List<Class<?>> found = variants.stream().filter(matches).toList();
    if (found.size() != 1) {
      throw new UnfitValueException(
          "does not say which %s it holds, of %s (in JSON, add \"%s\" with that name)"
              .formatted(
                  sealed.getRawClass().getName(),
                  variants.stream().map(Class::getSimpleName).toList(),
                  NAME_FIELD));
    }
    return found.get(0);
  }
}
