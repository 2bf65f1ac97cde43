package dev.agentresilience.value;

import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Compares JSON with JSON. */
final class JsonShapes {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private JsonShapes() {}

  /** The order of fields does not count, nor how a number is spelled. */
  static boolean areEqual(String one, String other) {
    return JSON.readTree(one)
        .equals((a, b) -> a.equals(b) || areEqualNumbers(a, b) ? 0 : 1, JSON.readTree(other));
  }

  private static boolean areEqualNumbers(JsonNode one, JsonNode other) {
    return one.isNumber()
        && other.isNumber()
        && one.decimalValue().compareTo(other.decimalValue()) == 0;
  }

  /** Whether reading what an operator gave has lost and invented nothing. */
  static boolean fits(String given, String kept) {
    return fits(JSON.readTree(given), JSON.readTree(kept));
  }

  private static boolean fits(JsonNode given, JsonNode kept) {
    if (given.isObject()) {
      return kept.isObject()
          && kept.propertyNames().stream().allMatch(given::has)
          && given
              .propertyStream()
              .filter(field -> !field.getKey().equals(SealedTypeReader.NAME_FIELD))
              .allMatch(field -> fits(field.getValue(), kept.path(field.getKey())));
    }
    if (given.isArray()) {
      return kept.isArray()
          && kept.size() == given.size()
          && IntStream.range(0, given.size()).allMatch(i -> fits(given.get(i), kept.get(i)));
    }
    if (given.isNumber()) {
      return areEqualNumbers(given, kept);
    }
    if (given.isString()) {
      // Text may be respelled as a time or a number: "10.50" is the way to give a scale.
      return kept.isString() || kept.isNumber();
    }
    return given.equals(kept) || (given.isNull() && kept.isMissingNode());
  }

  /** For two objects, or two arrays of them, that both have fields. */
  static boolean shareNoField(String one, String other) {
    JsonNode first = JSON.readTree(one);
    JsonNode second = JSON.readTree(other);
    if (first.isArray() && second.isArray()) {
      first = first.path(0);
      second = second.path(0);
    }
    return first.isObject()
        && second.isObject()
        && !first.isEmpty()
        && !second.isEmpty()
        && first.propertyNames().stream().noneMatch(second::has);
  }
}
