package dev.agentresilience.effect;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Turns the JSON that an operator gave into the declared type, losing and inventing nothing. */
final class GivenResults {

  private final JsonMapper mapper;

  GivenResults(JsonMapper mapper) {
    this.mapper = mapper;
  }

  /** Whether the value, which must be free of cycles, is what a JSON parser gives. */
  static boolean isJson(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.values().stream().allMatch(GivenResults::isJson);
    }
    if (value instanceof List<?> list) {
      return list.stream().allMatch(GivenResults::isJson);
    }
    return value == null
        || value instanceof String
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof JsonNode;
  }

  @Nullable Object convert(@Nullable Object given, JavaType type) {
    String json = mapper.writeValueAsString(given);
    Object result =
        mapper
            .readerFor(type)
            .with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .readValue(json);
    // Annotations can make Jackson lenient, so what it made of the JSON is checked instead.
    if (!fits(tree(json), tree(mapper.writerFor(type).writeValueAsString(result)))) {
      throw new NotDataException("has a missing, unknown or mistyped field");
    }
    return result;
  }

  private JsonNode tree(String json) {
    return mapper.reader().with(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS).readTree(json);
  }

  private static boolean fits(JsonNode given, JsonNode kept) {
    if (given.isObject()) {
      return kept.isObject()
          && kept.propertyNames().stream().allMatch(given::has)
          && given
              .propertyStream()
              .allMatch(field -> fits(field.getValue(), kept.path(field.getKey())));
    }
    if (given.isArray()) {
      return kept.isArray()
          && kept.size() == given.size()
          && IntStream.range(0, given.size()).allMatch(i -> fits(given.get(i), kept.get(i)));
    }
    if (given.isNumber()) {
      return kept.isNumber() && given.decimalValue().compareTo(kept.decimalValue()) == 0;
    }
    if (given.isString()) {
      // Text may be respelled as a time or a number: "10.50" is the way to give a scale.
      return kept.isString() || kept.isNumber();
    }
    return given.equals(kept) || (given.isNull() && kept.isMissingNode());
  }
}
