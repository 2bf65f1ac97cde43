package dev.agentresilience.springai;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.PathType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.converter.BeanOutputConverter;
import org.springframework.ai.converter.CompositeResponseTextCleaner;
import org.springframework.ai.converter.MarkdownCodeBlockCleaner;
import org.springframework.ai.converter.ResponseTextCleaner;
import org.springframework.ai.converter.ThinkingTagCleaner;
import org.springframework.ai.converter.WhitespaceCleaner;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.validation.Validator;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Finds what keeps a model's text from being a value of one type. */
final class OutputCheck {
  /** What {@code entity(...)} strips before it parses. */
  private static final ResponseTextCleaner CLEANER =
      CompositeResponseTextCleaner.builder()
          .addCleaner(new WhitespaceCleaner())
          .addCleaner(new ThinkingTagCleaner())
          .addCleaner(new MarkdownCodeBlockCleaner())
          .addCleaner(new WhitespaceCleaner())
          .build();

  private static final SchemaRegistry SCHEMAS =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          registry ->
              registry.schemaRegistryConfig(
                  SchemaRegistryConfig.builder()
                      .pathType(PathType.JSON_PATH)
                      .locale(Locale.ENGLISH)
                      .build()));

  private final Type type;
  private final BeanOutputConverter<Object> converter;
  private final Schema schema;

  OutputCheck(Type type) {
    this.type = type;
    converter = new BeanOutputConverter<>(ParameterizedTypeReference.forType(type));
    schema = SCHEMAS.getSchema(converter.getJsonSchema());
  }

  String typeName() {
    return type.getTypeName();
  }

  /** The instructions that {@code entity(...)} gives the model. */
  String format() {
    return converter.getFormat();
  }

  /** The faults of the first step that has any: parsing, the schema, binding, validation. */
  List<OutputFault> faultsOf(String output, @Nullable Validator validator) {
    JsonNode json;
    try {
      json = JsonMapper.shared().readTree(CLEANER.clean(output));
    } catch (JacksonException malformed) {
      return List.of(new OutputFault(OutputFault.WHOLE, notJson(malformed)));
    }
    if (json.isMissingNode()) {
      return List.of(new OutputFault(OutputFault.WHOLE, "the answer is empty"));
    }
    dropNulls(json);
    List<OutputFault> mismatches =
        schema.validate(json).stream().map(OutputCheck::faultOf).toList();
    if (!mismatches.isEmpty()) {
      return mismatches;
    }
    Object value;
    try {
      value = converter.convert(output);
    } catch (JacksonException unfit) {
      return List.of(new OutputFault(pathOf(unfit), String.valueOf(unfit.getOriginalMessage())));
    }
    return validator == null ? List.of() : OutputValidation.faultsOf(value, validator);
  }

  private static String notJson(JacksonException malformed) {
    TokenStreamLocation at = malformed.getLocation();
    return "not valid JSON"
        + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr())
        + ": "
        + malformed.getOriginalMessage();
  }

  /** Models write null for an optional field, which the generated schema would refuse. */
  private static void dropNulls(JsonNode json) {
    if (json instanceof ObjectNode object) {
      object.removeNulls();
    }
    json.forEach(OutputCheck::dropNulls);
  }

  private static OutputFault faultOf(com.networknt.schema.Error error) {
    String property = error.getProperty();
    return new OutputFault(
        error.getInstanceLocation() + (property == null ? "" : "." + property), error.getMessage());
  }

  private static String pathOf(JacksonException unfit) {
    return unfit.getPath().stream()
        .map(
            step ->
                step.getPropertyName() == null
                    ? "[" + step.getIndex() + "]"
                    : "." + step.getPropertyName())
        .collect(Collectors.joining("", OutputFault.WHOLE, ""));
  }
}
