package dev.agentresilience.tool;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The JSON Schema of a tool's arguments, as far as names and types go. */
record InputSchema(String text, JsonNode root) {

  InputSchema(String text) {
    this(text, JsonMapper.shared().readTree(text));
  }

  /** None where the schema leaves them open. */
  Set<String> names() {
    return Set.copyOf(root.path("properties").propertyNames());
  }

  /** Whether an argument, and all that it holds, has the type that the schema gives, if any. */
  boolean fits(String name, JsonArguments arguments) {
    return fits(arguments.byName().get(name), root.path("properties").path(name));
  }

  private boolean fits(@Nullable Object value, JsonNode given) {
    if (value == null) {
      return true;
    }
    String reference = given.path("$ref").asString("");
    JsonNode schema =
        reference.equals("#") || reference.startsWith("#/")
            ? root.at(reference.substring(1))
            : given;
    JsonNode type = schema.path("type");
    List<String> types =
        type.isString()
            ? List.of(type.asString())
            : type.valueStream().map(one -> one.asString("")).toList();
    if (!types.isEmpty() && types.stream().noneMatch(one -> isOfType(value, one))) {
      return false;
    }
    if (value instanceof Map<?, ?> object) {
      return object.entrySet().stream()
          .allMatch(
              field -> fits(field.getValue(), schema.path("properties").path("" + field.getKey())));
    }
    return !(value instanceof List<?> items)
        || items.stream().allMatch(item -> fits(item, schema.path("items")));
  }

  private static boolean isOfType(Object value, String type) {
    return switch (type) {
      case "string" -> value instanceof String;
      case "boolean" -> value instanceof Boolean;
      case "number" -> value instanceof Number;
      case "integer" -> value instanceof Number && !(value instanceof BigDecimal);
      case "array" -> value instanceof List;
      case "object" -> value instanceof Map;
      default -> false;
    };
  }
}
