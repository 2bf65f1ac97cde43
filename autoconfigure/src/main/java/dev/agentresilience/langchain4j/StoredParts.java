package dev.agentresilience.langchain4j;

import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.data.audio.Audio;
import dev.langchain4j.data.image.Image;
import dev.langchain4j.data.message.AudioContent;
import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.UserMessage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The parts that the stored forms of answers and of tools' results share. */
final class StoredParts {
  /** Numbers keep their digits, which a double would round. */
  static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private static final ResolvableType ANY = ResolvableType.forClass(Object.class);
  private static final TypeReference<Map<String, List<Integer>>> TAGS = new TypeReference<>() {};
  private static final String SERVER_TOOL_RESULT =
      "dev.langchain4j.model.anthropic.AnthropicServerToolResult";
  private static final List<String> SERVER_TOOL_FIELDS = List.of("type", "toolUseId", "content");

  private final ValueCodec values;

  StoredParts(ValueCodec values) {
    this.values = values;
  }

  /** Throws {@link UnfitValueException} if the value would not come back equal. */
  ObjectNode write(@Nullable Object value, ResolvableType type) {
    StoredValue stored = values.write(value, type, Integer.MAX_VALUE);
    ObjectNode json = JSON.createObjectNode().put("value", stored.json());
    return stored.tags().isEmpty() ? json : json.set("tags", JSON.valueToTree(stored.tags()));
  }

  @Nullable Object read(JsonNode json, ResolvableType type) {
    return values.read(
        new StoredValue(
            json.path("value").stringValue(),
            json.has("tags") ? JSON.treeToValue(json.path("tags"), TAGS) : Map.of()),
        type);
  }

  /** In the form in which LangChain4j's own memory stores keep texts and media. */
  static JsonNode writeContents(List<? extends Content> contents) {
    return JSON.readTree(
        ChatMessageSerializer.messageToJson(UserMessage.from(List.<Content>copyOf(contents))));
  }

  static List<Content> readContents(JsonNode json) {
    return ((UserMessage) ChatMessageDeserializer.messageFromJson(json.toString())).contents();
  }

  /** Adds those that come back equal, and gives the name of one that would not, or null. */
  @Nullable String writeAttributes(Map<String, Object> attributes, ObjectNode owner) {
    String lost = null;
    for (Map.Entry<String, Object> each : attributes.entrySet()) {
      try {
        JsonNode stored = writeAttribute(each.getValue());
        owner.withObjectProperty("attributes").set(each.getKey(), stored);
      } catch (UnfitValueException unfit) {
        lost = each.getKey();
      }
    }
    return lost;
  }

  private JsonNode writeAttribute(Object value) {
    if (value instanceof String text) {
      return JSON.stringNode(text);
    }
    if (!(value instanceof List<?> list) || list.isEmpty()) {
      return write(value, ANY);
    }
    if (list.stream().allMatch(Image.class::isInstance)) {
      return JSON.createObjectNode()
          .set(
              "images",
              writeContents(list.stream().map(Image.class::cast).map(ImageContent::from).toList()));
    }
    if (list.stream().allMatch(Audio.class::isInstance)) {
      return JSON.createObjectNode()
          .set(
              "audios",
              writeContents(list.stream().map(Audio.class::cast).map(AudioContent::from).toList()));
    }
    if (list.stream()
        .allMatch(each -> ObjectUtils.nullSafeClassName(each).equals(SERVER_TOOL_RESULT))) {
      ObjectNode json = JSON.createObjectNode();
      for (Object result : list) {
        ObjectNode fields = json.withArrayProperty("serverToolResults").addObject();
        DirectFieldAccessor source = new DirectFieldAccessor(result);
        SERVER_TOOL_FIELDS.forEach(
            name -> fields.set(name, write(source.getPropertyValue(name), ANY)));
      }
      return json;
    }
    return write(value, ANY);
  }

  Map<String, Object> readAttributes(JsonNode owner) {
    Map<String, Object> attributes = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> each : owner.path("attributes").properties()) {
      attributes.put(each.getKey(), readAttribute(each.getValue()));
    }
    return attributes;
  }

  private @Nullable Object readAttribute(JsonNode json) {
    if (json.isString()) {
      return json.stringValue();
    }
    if (json.has("images")) {
      return readContents(json.path("images")).stream()
          .map(each -> ((ImageContent) each).image())
          .toList();
    }
    if (json.has("audios")) {
      return readContents(json.path("audios")).stream()
          .map(each -> ((AudioContent) each).audio())
          .toList();
    }
    return json.has("serverToolResults")
        ? json.path("serverToolResults").valueStream().map(this::readServerToolResult).toList()
        : read(json, ANY);
  }

  /** By reflection, since Anthropic's module is no dependency of ours. */
  private Object readServerToolResult(JsonNode json) {
    Class<?> type = ClassUtils.resolveClassName(SERVER_TOOL_RESULT, null);
    Object builder =
        BeanUtils.instantiateClass(
            ClassUtils.resolveClassName(SERVER_TOOL_RESULT + "$Builder", null));
    DirectFieldAccessor target = new DirectFieldAccessor(builder);
    SERVER_TOOL_FIELDS.forEach(name -> target.setPropertyValue(name, read(json.path(name), ANY)));
    return BeanUtils.instantiateClass(BeanUtils.getResolvableConstructor(type), builder);
  }
}
