package dev.agentresilience.tool.listed;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The JSON Schema of a tool's arguments, as far as names, types and what is required go. */
public record InputSchema(String text, JsonNode root) {

  InputSchema(String text) {
    this(text, JsonMapper.shared().readTree(text));
  }

  /** None where the schema leaves them open. */
  Set<String> names() {
    return Set.copyOf(root.path("properties").propertyNames());
  }

  /** Whether an argument, and all that it holds, has the type that the schema gives, if any. */
  boolean fits(String name, JsonArguments arguments) {
    return fits(arguments.byName().get(name), root.path("properties").path(name), false);
  }

  /** Whether it fits, and is one of the values that the schema lists, if it lists any. */
  boolean allows(String name, JsonArguments arguments) {
    return fits(arguments.byName().get(name), root.path("properties").path(name), true);
  }

  /**
   * The name of a required argument that the input lacks, or of such a field in one; else null.
   * Text that is no JSON object is left to the tool, which says so itself.
   */
  public static @Nullable String firstMissing(String schema, String input) {
    try {
      InputSchema parsed = new InputSchema(schema);
      return parsed.firstMissing(JsonArguments.parse(input).byName(), parsed.root, true);
    } catch (JacksonException malformed) {
      return null;
    }
  }

  /**
   * A null argument counts as missing where its type is known and excludes null. A null field does
   * not, since a type that holds itself can end in no other way.
   */
  private @Nullable String firstMissing(@Nullable Object value, JsonNode given, boolean isRoot) {
    JsonNode schema = resolve(given);
    if (value instanceof List<?> items) {
      return first(items.stream().map(item -> firstMissing(item, schema.path("items"), false)));
    }
    if (!(value instanceof Map<?, ?> object)) {
      return null;
    }
    JsonNode fields = schema.path("properties");
    for (JsonNode required : schema.path("required")) {
      String name = required.asString("");
      if (!object.containsKey(name)
          || (isRoot && object.get(name) == null && excludesNull(fields.path(name)))) {
        return name;
      }
    }
    return first(
        fields
            .propertyStream()
            .map(field -> firstMissing(object.get(field.getKey()), field.getValue(), false)));
  }

  private static @Nullable String first(Stream<@Nullable String> names) {
    return names.filter(Objects::nonNull).findFirst().orElse(null);
  }

  private boolean excludesNull(JsonNode given) {
    List<String> types = typesOf(resolve(given));
    return !types.isEmpty() && !types.contains("null");
  }

  private JsonNode resolve(JsonNode given) {
    String reference = given.path("$ref").asString("");
    return reference.equals("#") || reference.startsWith("#/")
        ? root.at(reference.substring(1))
        : given;
  }

  private static List<String> typesOf(JsonNode schema) {
    JsonNode type = schema.path("type");
    return type.isString()
        ? List.of(type.asString())
        : type.valueStream().map(one -> one.asString("")).toList();
  }

  private boolean fits(@Nullable Object value, JsonNode given, boolean onlyListed) {
    if (value == null) {
      return true;
    }
    JsonNode schema = resolve(given);
    List<String> types = typesOf(schema);
    if (!types.isEmpty() && types.stream().noneMatch(one -> isOfType(value, one))) {
      return false;
    }
    if (onlyListed
        && schema.has("enum")
        && schema
            .path("enum")
            .valueStream()
            .noneMatch(one -> one.asString("").equals("" + value))) {
      return false;
    }
    if (value instanceof Map<?, ?> object) {
      return object.entrySet().stream()
          .allMatch(
              field ->
                  fits(
                      field.getValue(),
                      schema.path("properties").path("" + field.getKey()),
                      onlyListed));
    }
    return !(value instanceof List<?> items)
        || items.stream().allMatch(item -> fits(item, schema.path("items"), onlyListed));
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
