package dev.agentresilience.tool.listed;

import dev.agentresilience.Approval;
import dev.agentresilience.approval.ArgumentEditor;
import dev.agentresilience.effect.arguments.ReadableArguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.tool.EditableMethod;
import dev.agentresilience.tool.EditableMethod.Parameter;
import dev.agentresilience.tool.ToolCatalog;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.type.LogicalType;

/** Checks a person's edits against a tool's parameters and key, and writes them into the JSON. */
public final class ToolEdits implements ArgumentEditor {
  /**
   * A value that only fits after a conversion, such as 1.5 for a long, is not what was meant. It is
   * built at the first edit, to spare start-up.
   */
  private static final Supplier<JsonMapper> STRICT =
      SingletonSupplier.of(
          () ->
              JsonMapper.builder()
                  .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
                  .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                  .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                  .enable(EnumFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
                  .withCoercionConfig(
                      LogicalType.Textual,
                      text ->
                          text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                              .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                              .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
                  .build());

  private final ModelTools tools;
  private final ToolCatalog catalog;

  public ToolEdits(ModelTools tools, ToolCatalog catalog) {
    this.tools = tools;
    this.catalog = catalog;
  }

  @Override
  public Edited edit(Approval request, String schema, String json, Map<String, ?> edits) {
    ListedTool listed = tools.listed(request.tool());
    EditableMethod method = catalog.editable(request.tool());
    InputSchema declared = new InputSchema(schema);
    Edited edited;
    if (listed != null) {
      edited = editListed(listed, request, declared, json, edits);
    } else if (method != null) {
      edited = editMethod(method, request, declared, json, edits);
    } else {
      throw new IllegalArgumentException(
          "This process has no tool " + request.tool() + ", so it cannot check edits");
    }
    String missing = InputSchema.firstMissing(schema, edited.json());
    if (missing != null) {
      throw new IllegalArgumentException("The edits leave out " + missing + ", which is required");
    }
    return edited;
  }

  private static Edited editListed(
      ListedTool tool, Approval request, InputSchema schema, String json, Map<String, ?> edits) {
    checkNames(edits, schema.names().isEmpty() ? request.arguments().keySet() : schema.names());
    ObjectNode input = JsonArguments.treeOf(json);
    edits.forEach((name, value) -> input.set(name, jsonOf(name, value)));
    JsonArguments after = JsonArguments.parse(input.toString());
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (String name : edits.keySet()) {
      if (!schema.allows(name, after)) {
        throw unfit(name, "the tool's schema");
      }
      values.put(name, after.byName().get(name));
    }
    checkKey(
        json,
        after.text(),
        text -> tool.keyOf(JsonArguments.parse(text), request.runId(), request.scope()));
    return new Edited(after.text(), ReadableArguments.of(values));
  }

  private static Edited editMethod(
      EditableMethod method,
      Approval request,
      InputSchema schema,
      String json,
      Map<String, ?> edits) {
    checkNames(edits, method.parameters().stream().map(Parameter::name).toList());
    Function<Parameter, String> offered = parameter -> offeredName(parameter, method, schema);
    ObjectNode input = JsonArguments.treeOf(json);
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    boolean touchesKey = false;
    for (Parameter parameter : method.parameters()) {
      if (edits.containsKey(parameter.name())) {
        JsonNode value = jsonOf(parameter.name(), edits.get(parameter.name()));
        values.put(parameter.name(), typed(parameter, value));
        JsonNode before = input.replace(offered.apply(parameter), value);
        touchesKey |= method.isInKey(parameter) && !value.equals(before);
      }
    }
    if (touchesKey) {
      checkKey(
          json,
          input.toString(),
          text ->
              method.keyOf(
                  parameter ->
                      JsonArguments.convert(
                          JsonArguments.treeOf(text).get(offered.apply(parameter)),
                          parameter.type()),
                  request.runId(),
                  request.scope()));
    }
    return new Edited(input.toString(), ReadableArguments.of(values));
  }

  /** An AI library may offer the parameters under other names, but keeps their order. */
  private static String offeredName(
      Parameter parameter, EditableMethod method, InputSchema schema) {
    List<String> offered = List.copyOf(schema.root().path("properties").propertyNames());
    if (offered.contains(parameter.name())) {
      return parameter.name();
    }
    if (offered.size() != method.parameters().size()) {
      throw new IllegalArgumentException(
          "The model does not give " + parameter.name() + ", so it cannot be edited");
    }
    return offered.get(method.parameters().indexOf(parameter));
  }

  private static void checkNames(Map<String, ?> edits, Collection<String> names) {
    if (!names.containsAll(edits.keySet())) {
      throw new IllegalArgumentException(
          "An edit names no argument. The arguments are: "
              + String.join(", ", names.stream().sorted().toList()));
    }
  }

  private static JsonNode jsonOf(String name, @Nullable Object value) {
    try {
      return JsonArguments.read(STRICT.get().writeValueAsString(value));
    } catch (JacksonException notData) {
      throw unfit(name, "JSON");
    }
  }

  private static @Nullable Object typed(Parameter parameter, JsonNode value) {
    try {
      return STRICT.get().readValue(value.toString(), STRICT.get().constructType(parameter.type()));
    } catch (JacksonException otherType) {
      throw unfit(parameter.name(), "its type, " + parameter.type().getTypeName());
    }
  }

  /** It has no cause, whose message would quote the value. */
  private static IllegalArgumentException unfit(String name, String what) {
    return new IllegalArgumentException("The edit of " + name + " does not fit " + what);
  }

  private static void checkKey(
      String before, String after, Function<String, @Nullable ToolKey> keyOf) {
    boolean isSame;
    try {
      ToolKey first = keyOf.apply(before);
      ToolKey second = keyOf.apply(after);
      isSame =
          first == null ? second == null : second != null && first.text().equals(second.text());
    } catch (RuntimeException cannotTell) {
      isSame = false;
    }
    if (!isSame) {
      throw new IllegalArgumentException(
          "An edit cannot change the key, which names what the call acts on. Deny it with a note instead.");
    }
  }
}
