package dev.agentresilience.value;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.std.StdDeserializer;
import tools.jackson.databind.util.AccessPattern;

/**
 * Stores the {@code JsonNode}s of one version of Jackson, each as the kind of node that it is. A
 * parser alone would make an {@code IntNode} of a {@code LongNode}, and the two are not equal.
 */
abstract class JsonTrees<N> {
  private static final String MISSING = "missing";
  private static final String POJO = "pojo";

  /** The content of a missing node. */
  enum Missing {
    NODE
  }

  /** The content of a node that holds a Java object. */
  record Pojo(@Nullable Object value) {}

  final Class<N> nodeClass;

  JsonTrees(Class<N> nodeClass) {
    this.nodeClass = nodeClass;
  }

  /** An object's properties, or null for another node. */
  abstract @Nullable Iterable<Map.Entry<String, N>> propertiesOf(N node);

  /** An array's elements, or null for another node. */
  abstract @Nullable Iterable<N> elementsOf(N node);

  /** A string, number, boolean, {@code byte[]}, {@link Pojo}, {@link Missing} or null. */
  abstract @Nullable Object contentOf(N leaf);

  abstract N object(Map<String, N> properties);

  abstract N array(List<N> elements);

  abstract N leaf(@Nullable Object content);

  ValueSerializer<Object> writer() {
    return new ValueSerializer<>() {
      @Override
      public void serialize(Object node, JsonGenerator generator, SerializationContext context) {
        write(nodeClass.cast(node), generator, context);
      }
    };
  }

  private void write(N node, JsonGenerator generator, SerializationContext context) {
    Iterable<Map.Entry<String, N>> properties = propertiesOf(node);
    Iterable<N> elements = elementsOf(node);
    if (properties != null) {
      generator.writeStartObject();
      for (Map.Entry<String, N> property : properties) {
        generator.writeName(property.getKey());
        write(property.getValue(), generator, context);
      }
      generator.writeEndObject();
    } else if (elements != null) {
      generator.writeStartArray();
      for (N element : elements) {
        write(element, generator, context);
      }
      generator.writeEndArray();
    } else {
      Object content = contentOf(node);
      if (content instanceof Pojo pojo) {
        TaggingGenerator.tag(generator, POJO);
        content = pojo.value();
      } else if (content == Missing.NODE) {
        TaggingGenerator.tag(generator, MISSING);
        content = null;
      }
      if (content == null) {
        generator.writeNull();
      } else {
        context.writeValue(generator, content);
      }
    }
  }

  private N read(JsonParser parser, DeserializationContext context) {
    if (TagParser.take(parser, POJO)) {
      return leaf(new Pojo(UntypedReader.readJdkValue(parser, context)));
    }
    if (parser.isExpectedStartObjectToken()) {
      Map<String, N> properties = new LinkedHashMap<>();
      for (String name = parser.nextName(); name != null; name = parser.nextName()) {
        parser.nextToken();
        properties.put(name, read(parser, context));
      }
      return object(properties);
    }
    if (parser.isExpectedStartArrayToken()) {
      List<N> elements = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        elements.add(read(parser, context));
      }
      return array(elements);
    }
    if (TagParser.take(parser, MISSING)) {
      return leaf(Missing.NODE);
    }
    // A map that is read as a tree has tags, such as a time's, for which there is no node.
    String text = parser.hasToken(JsonToken.VALUE_STRING) ? parser.getString() : null;
    Object scalar = Scalars.read(parser, context);
    return leaf(
        text == null || scalar instanceof Number || scalar instanceof byte[] ? scalar : text);
  }

  ValueDeserializer<Object> reader(Class<?> declared) {
    return new StdDeserializer<>(declared) {
      @Override
      public Object deserialize(JsonParser parser, DeserializationContext context) {
        return declared.cast(read(parser, context));
      }

      @Override
      public @Nullable Object getNullValue(DeserializationContext context) {
        JsonParser parser = context.getParser();
        N node = parser.hasToken(JsonToken.VALUE_NULL) ? read(parser, context) : leaf(null);
        return declared.isInstance(node) && !TagParser.take(parser, NullTags.NULL) ? node : null;
      }

      @Override
      public @Nullable Object getAbsentValue(DeserializationContext context) {
        return null;
      }

      @Override
      public AccessPattern getNullAccessPattern() {
        return AccessPattern.DYNAMIC;
      }
    };
  }
}
