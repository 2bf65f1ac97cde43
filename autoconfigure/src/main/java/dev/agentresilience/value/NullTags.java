package dev.agentresilience.value;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.util.AccessPattern;

/**
 * Keeps Java's null apart from an empty {@code Optional} and a tree's null, which JSON does not.
 */
final class NullTags {
  static final String NULL = "null";
  static final String OPTIONAL = "optional";

  private NullTags() {}

  static final class Writer extends ValueSerializer<Object> {
    @Override
    public void serialize(Object nothing, JsonGenerator generator, SerializationContext context) {
      TaggingGenerator.tag(generator, NULL);
      generator.writeNull();
    }
  }

  static final class OptionalReader extends DelegatingDeserializer {
    OptionalReader(ValueDeserializer<?> delegate) {
      super(delegate);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> delegate) {
      return new OptionalReader(delegate);
    }

    @Override
    public @Nullable Object getNullValue(DeserializationContext context) {
      JsonParser parser = context.getParser();
      // An empty Optional is written by way of Java's null, and so has both tags.
      return !TagParser.has(parser, OPTIONAL) && TagParser.take(parser, NULL)
          ? null
          : super.getNullValue(context);
    }

    @Override
    public AccessPattern getNullAccessPattern() {
      return AccessPattern.DYNAMIC;
    }
  }
}
