package dev.agentresilience.springai.answer;

import dev.agentresilience.springai.provider.ReflectiveAccess;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One value of an answer's metadata. A string, a boolean or an int is stored as itself, and
 * anything else as an object with its JSON, its tags and, for a provider's own type, our name for
 * that.
 */
final class MetadataCodec {
  private static final Map<String, String> PROVIDERS_TYPES =
      Map.of(
          "anthropic-message", "com.anthropic.models.messages.Message",
          "anthropic-citation", "org.springframework.ai.anthropic.Citation",
          "anthropic-found", "org.springframework.ai.anthropic.AnthropicWebSearchResult",
          "openai-finish",
              "com.openai.models.chat.completions.ChatCompletion$Choice$FinishReason$Value",
          "openai-annotation",
              "com.openai.models.chat.completions.ChatCompletionMessage$Annotation");

  private static final TypeReference<Map<String, List<Integer>>> TAGS = new TypeReference<>() {};

  private final ValueCodec values;

  MetadataCodec(ValueCodec values) {
    this.values = values;
  }

  /** Null if the value would not come back equal. */
  @Nullable JsonNode write(@Nullable Object value) {
    if (value == null
        || value instanceof String
        || value instanceof Boolean
        || value instanceof Integer) {
      return AnswerCodec.JSON.valueToTree(value);
    }
    String name = nameOfTypeIn(value);
    try {
      StoredValue stored =
          values.write(value, typeOf(name, value instanceof List), Integer.MAX_VALUE);
      ObjectNode json = AnswerCodec.JSON.createObjectNode();
      json.set("value", AnswerCodec.JSON.readTree(stored.json()));
      if (name != null) {
        json.put("as", name);
      }
      return stored.tags().isEmpty()
          ? json
          : json.set("tags", AnswerCodec.JSON.valueToTree(stored.tags()));
    } catch (UnfitValueException unfit) {
      return null;
    }
  }

  @Nullable Object read(JsonNode json) {
    if (!json.isObject()) {
      return AnswerCodec.JSON.treeToValue(json, Object.class);
    }
    JsonNode value = json.path("value");
    return values.read(
        new StoredValue(
            AnswerCodec.JSON.writeValueAsString(value),
            json.has("tags") ? AnswerCodec.JSON.treeToValue(json.path("tags"), TAGS) : Map.of()),
        typeOf(json.path("as").stringValue(null), value.isArray()));
  }

  private static @Nullable String nameOfTypeIn(Object value) {
    Object sample = value instanceof List<?> list && !list.isEmpty() ? list.get(0) : value;
    return PROVIDERS_TYPES.entrySet().stream()
        .filter(type -> sample != null && type.getValue().equals(sample.getClass().getName()))
        .map(Map.Entry::getKey)
        .findAny()
        .orElse(null);
  }

  private static ResolvableType typeOf(@Nullable String name, boolean isList) {
    if (name == null) {
      return ResolvableType.forClass(Object.class);
    }
    Class<?> type = ReflectiveAccess.type(Objects.requireNonNull(PROVIDERS_TYPES.get(name), name));
    return isList
        ? ResolvableType.forClassWithGenerics(List.class, type)
        : ResolvableType.forClass(type);
  }
}
