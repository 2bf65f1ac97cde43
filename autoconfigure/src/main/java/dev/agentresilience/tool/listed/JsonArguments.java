package dev.agentresilience.tool.listed;

import dev.agentresilience.effect.arguments.ArgumentHash;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.ObjectNode;

/** The arguments of a tool call as a model wrote them. */
public record JsonArguments(String text, Map<String, @Nullable Object> byName) {
  /** A double would round an amount or a long id, and make two calls one. */
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private static final TypeReference<LinkedHashMap<String, @Nullable Object>> OBJECT =
      new TypeReference<>() {};

  /**
   * Reads them. No text means no arguments.
   *
   * @throws JacksonException if it is no JSON object
   */
  static JsonArguments parse(String text) {
    Map<String, @Nullable Object> byName =
        text.isBlank() ? null : JSON.treeToValue(withWholeNumbers(JSON.readTree(text)), OBJECT);
    return new JsonArguments(
        text, byName == null ? new LinkedHashMap<String, @Nullable Object>() : byName);
  }

  /**
   * Any JSON, with every digit of its numbers.
   *
   * @throws JacksonException if it is none
   */
  public static JsonNode read(String text) {
    return JSON.readTree(text);
  }

  /** The arguments of a call that a tool has taken, as they were written. */
  public static ObjectNode treeOf(String text) {
    return read(text) instanceof ObjectNode object ? object : JSON.createObjectNode();
  }

  /** A model may write 700 as 700.0 the next time, which must not make another key. */
  private static JsonNode withWholeNumbers(JsonNode json) {
    if (json instanceof ObjectNode object) {
      object.properties().forEach(field -> field.setValue(withWholeNumbers(field.getValue())));
    } else if (json instanceof ArrayNode array) {
      for (int index = 0; index < array.size(); index++) {
        array.set(index, withWholeNumbers(array.get(index)));
      }
    }
    return json.isFloatingPointNumber() && json.canConvertToLong()
        ? LongNode.valueOf(json.longValue())
        : json;
  }

  /** The same for the same arguments in any order and spacing; any text has one. */
  public static String hashOf(String text) {
    try {
      return ArgumentHash.of(parse(text).byName);
    } catch (JacksonException | IllegalArgumentException malformed) {
      return ArgumentHash.of(Map.of("", text));
    }
  }

  static @Nullable Object convert(@Nullable Object value, Type type) {
    return JSON.convertValue(value, JSON.constructType(type));
  }

  public static String write(@Nullable Object result) {
    return result instanceof String text ? text : JSON.writeValueAsString(result);
  }

  /** Leaves the arguments out, as logs must. */
  @Override
  public String toString() {
    return "arguments " + byName.keySet();
  }
}
