package dev.agentresilience.value;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsonFormatVisitors.JsonFormatVisitorWrapper;
import tools.jackson.databind.jsonFormatVisitors.JsonObjectFormatVisitor;

/** The shape of a type's JSON, for a person who has to write a value of it. */
final class ExampleJson {
  private static final int DEEPEST = 4;
  private static final int MOST_VALUES = 200;

  private final JsonMapper mapper;
  private int values;

  private ExampleJson(JsonMapper mapper) {
    this.mapper = mapper;
  }

  static String of(JsonMapper mapper, JavaType type) {
    return JsonMapper.shared()
        .writerWithDefaultPrettyPrinter()
        .writeValueAsString(new ExampleJson(mapper).exampleOf(type, 0));
  }

  private Object exampleOf(JavaType type, int depth) {
    Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.getRawClass());
    if (raw == Boolean.class) {
      return false;
    }
    if (Number.class.isAssignableFrom(raw)) {
      return 0;
    }
    if (raw == String.class) {
      return "text";
    }
    if (raw.isEnum()) {
      return Stream.of(raw.getEnumConstants())
          .limit(10)
          .map(constant -> ((Enum<?>) constant).name())
          .collect(Collectors.joining(" | "));
    }
    String named = "<" + raw.getSimpleName() + ">";
    if (depth == DEEPEST || ++values > MOST_VALUES || raw == byte[].class) {
      return named;
    }
    if (type.getContentType() != null) {
      Object content = exampleOf(type.getContentType(), depth + 1);
      return type.isReferenceType()
          ? content
          : type.isMapLikeType() ? Map.of("key", content) : List.of(content);
    }
    Map<String, Object> fields = PlainData.isJdk(raw) ? Map.of() : fieldsOf(type, depth);
    return fields.isEmpty() ? named : fields;
  }

  private Map<String, Object> fieldsOf(JavaType type, int depth) {
    Map<String, Object> fields = new LinkedHashMap<>();
    mapper.acceptJsonFormatVisitor(
        type,
        new JsonFormatVisitorWrapper.Base() {
          @Override
          public JsonObjectFormatVisitor expectObjectFormat(JavaType same) {
            return new JsonObjectFormatVisitor.Base(getContext()) {
              @Override
              public void property(BeanProperty field) {
                optionalProperty(field);
              }

              @Override
              public void optionalProperty(BeanProperty field) {
                fields.put(field.getName(), exampleOf(field.getType(), depth + 1));
              }
            };
          }
        });
    return fields;
  }
}
