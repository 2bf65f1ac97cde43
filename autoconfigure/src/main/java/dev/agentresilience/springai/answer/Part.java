package dev.agentresilience.springai.answer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.content.Media;
import org.springframework.util.MimeType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * One piece of a message, the same for Spring AI 2.0 and 2.1.
 *
 * @param values those that its kind lists
 * @param payload what only the provider reads, such as a signature: provider, kind and data, or
 *     nothing
 */
record Part(
    Kind kind,
    List<@Nullable String> values,
    List<String> payload,
    Map<String, String> attributes) {

  enum Kind {
    /** The text. */
    TEXT("text"),
    /** Its text and its summary. */
    REASONING("think"),
    /** Its id, the tool, the arguments, and its type if that is not "function". */
    TOOL_CALL("call"),
    /** Its MIME type, id and name, then the bytes in Base64 or else its address. */
    MEDIA("media"),
    /** A block that Spring AI only passes back: provider, kind and JSON. */
    UNKNOWN("other");

    private final String key;

    Kind(String key) {
      this.key = key;
    }
  }

  private static final String FUNCTION = "function";

  static Part of(Kind kind, @Nullable String... values) {
    return new Part(kind, Arrays.asList(values), List.of(), Map.of());
  }

  static Part of(ToolCall call) {
    String type = FUNCTION.equals(call.type()) ? null : Objects.toString(call.type(), "");
    return of(Kind.TOOL_CALL, call.id(), call.name(), call.arguments(), type);
  }

  static Part of(Media media) {
    String bytes =
        media.getData() instanceof byte[] data ? Base64.getEncoder().encodeToString(data) : null;
    String address = bytes == null ? media.getData().toString() : null;
    return of(
        Kind.MEDIA, media.getMimeType().toString(), media.getId(), media.getName(), bytes, address);
  }

  Part with(List<String> payload, Map<String, String> attributes) {
    return new Part(kind, values, payload, attributes);
  }

  @Nullable String value(int index) {
    return index < values.size() ? values.get(index) : null;
  }

  @SuppressWarnings(
      "NullAway") // A provider may leave any of them out, and it comes back as it was.
  ToolCall toolCall() {
    return new ToolCall(value(0), Objects.toString(value(3), FUNCTION), value(1), value(2));
  }

  Media media() {
    Media.Builder media =
        Media.builder()
            .mimeType(MimeType.valueOf(Objects.requireNonNull(value(0))))
            .name(Objects.requireNonNull(value(2)));
    String id = value(1);
    String bytes = value(3);
    if (id != null) {
      media.id(id);
    }
    return bytes == null
        ? media.data(Objects.requireNonNull(value(4))).build()
        : media.data(Base64.getDecoder().decode(bytes)).build();
  }

  /** Plain text is a string. Nulls at the end of the values are left out. */
  JsonNode toJson() {
    if (kind == Kind.TEXT && payload.isEmpty() && attributes.isEmpty()) {
      return JsonNodeFactory.instance.stringNode(value(0));
    }
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    ArrayNode array = json.putArray(kind.key);
    values.forEach(array::add);
    while (!array.isEmpty() && array.get(array.size() - 1).isNull()) {
      array.remove(array.size() - 1);
    }
    if (!payload.isEmpty()) {
      payload.forEach(json.putArray("payload")::add);
    }
    if (!attributes.isEmpty()) {
      attributes.forEach(json.putObject("attributes")::put);
    }
    return json;
  }

  static Part fromJson(JsonNode json) {
    if (json.isString()) {
      return of(Kind.TEXT, json.asString());
    }
    Kind kind = Stream.of(Kind.values()).filter(each -> json.has(each.key)).findAny().orElseThrow();
    List<@Nullable String> values = new ArrayList<>();
    json.path(kind.key).forEach(value -> values.add(value.stringValue(null)));
    return new Part(
        kind,
        values,
        json.path("payload").valueStream().map(JsonNode::asString).toList(),
        json.path("attributes")
            .propertyStream()
            .collect(Collectors.toMap(Map.Entry::getKey, field -> field.getValue().asString())));
  }
}
