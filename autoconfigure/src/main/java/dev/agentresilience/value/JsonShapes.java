package dev.agentresilience.value;

import org.springframework.util.StringUtils;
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

  /** Throws, and names the field, if reading what an operator gave has lost or invented one. */
  static void requireFit(String given, String kept) {
    requireFit(JSON.readTree(given), JSON.readTree(kept), "");
  }

  private static void requireFit(JsonNode given, JsonNode kept, String path) {
    String prefix = path.isEmpty() ? "" : path + ".";
    if (given.isObject() && kept.isObject()) {
      for (String name : kept.propertyNames()) {
        if (!given.has(name)) {
          throw new UnfitValueException("lacks the field " + prefix + name);
        }
      }
      for (String name : given.propertyNames()) {
        if (!name.equals(SealedTypeReader.NAME_FIELD)) {
          requireFit(given.get(name), kept.path(name), prefix + StringUtils.truncate(name, 100));
        }
      }
    } else if (given.isArray() && kept.isArray() && kept.size() == given.size()) {
      for (int i = 0; i < given.size(); i++) {
        requireFit(given.get(i), kept.get(i), prefix + i);
      }
    } else if (!fits(given, kept)) {
      throw new UnfitValueException(
          kept.isMissingNode()
              ? "has the unknown field " + path
              : path.isEmpty() ? "is of another type" : "has another type in the field " + path);
    }
  }

  private static boolean fits(JsonNode given, JsonNode kept) {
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
