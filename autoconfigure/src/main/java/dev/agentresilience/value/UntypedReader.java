package dev.agentresilience.value;

import java.io.Serializable;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.deser.std.StdDeserializer;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.util.AccessPattern;

/** Reads a value whose declared type does not say what it is, by its tags and its JSON. */
final class UntypedReader extends StdDeserializer<Object> {
  static final Set<Class<?>> TYPES =
      Set.of(
          Object.class,
          Number.class,
          CharSequence.class,
          Comparable.class,
          Serializable.class,
          Temporal.class,
          TemporalAccessor.class,
          TemporalAmount.class);

  private final LibraryTypes libraries;

  UntypedReader(Class<?> declared, LibraryTypes libraries) {
    super(declared);
    this.libraries = libraries;
  }

  @Override
  public @Nullable Object deserialize(JsonParser parser, DeserializationContext context) {
    Class<?> type = libraries.tagged(parser);
    return type == null ? readJdkValue(parser, context) : context.readValue(parser, type);
  }

  static @Nullable Object readJdkValue(JsonParser parser, DeserializationContext context) {
    if (parser.currentToken().isScalarValue()) {
      return Scalars.read(parser, context);
    }
    Class<?> type = Map.class;
    if (parser.isExpectedStartArrayToken()) {
      type =
          TagParser.take(parser, ContainerReader.ARRAY) ? Object[].class : Scalars.tagged(parser);
    }
    return context.readValue(parser, context.constructType(type == null ? Collection.class : type));
  }

  @Override
  public Object deserializeWithType(
      JsonParser parser, DeserializationContext context, TypeDeserializer types) {
    return types.deserializeTypedFromAny(parser, context);
  }

  /** A tree's null is an object. */
  @Override
  public @Nullable Object getNullValue(DeserializationContext context) {
    Class<?> type = libraries.tagged(context.getParser());
    return type == null
        ? null
        : context.findRootValueDeserializer(context.constructType(type)).getNullValue(context);
  }

  @Override
  public @Nullable Object getAbsentValue(DeserializationContext context) {
    return null;
  }

  @Override
  public AccessPattern getNullAccessPattern() {
    return AccessPattern.DYNAMIC;
  }

  @Override
  public boolean isCachable() {
    return true;
  }
}
