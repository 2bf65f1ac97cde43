package dev.agentresilience.springai.answer;

import dev.agentresilience.springai.provider.FinishReasons;
import dev.agentresilience.springai.provider.MessageParts;
import dev.agentresilience.springai.provider.TokenUsages;
import dev.agentresilience.value.ValueCodec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AbstractMessage;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.util.ObjectUtils;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes and reads a {@link ChatResponse}. Its messages come back whole, so that the next request
 * is the same. Its rate limits and the SDK's own usage object are not kept, nor what lies outside
 * its messages and is of a type that is unknown here. The model's name is stored beside it.
 */
public final class AnswerCodec {
  /** The name and version of this form. */
  public static final String FORMAT = "sa1";

  /** Numbers keep their digits. */
  static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  /** No request holds these. They are left out of an answer that only leads to the next request. */
  private static final Set<String> DESCRIPTIONS =
      Set.of("id", "role", "index", "finishReason", "created", "annotations", "anthropic-response");

  /** The type is set by every message, and the thinking is stored as parts. */
  private static final Set<String> NEVER_STORED =
      Set.of(AbstractMessage.MESSAGE_TYPE, MessageParts.THINKING);

  private final Messages messages = Messages.OF_THIS_VERSION;
  private final MetadataCodec metadata;

  public AnswerCodec(ValueCodec values) {
    metadata = new MetadataCodec(values);
  }

  public String write(ChatResponse answer) throws NotRecordableException {
    boolean isBrief = answer.hasToolCalls();
    ObjectNode json = JSON.createObjectNode();
    ArrayNode results = json.putArray("results");
    for (Generation result : answer.getResults()) {
      write(result, isBrief, results.addObject());
    }
    ChatResponseMetadata about = answer.getMetadata();
    put(json, "id", about.getId());
    Usage usage = about.getUsage();
    if (TokenUsages.isReported(usage)) {
      json.putArray("usage")
          .add(usage.getPromptTokens())
          .add(usage.getCompletionTokens())
          .add(usage.getTotalTokens())
          .add(usage.getCacheReadInputTokens())
          .add(usage.getCacheWriteInputTokens());
    }
    write(about.entrySet(), isBrief, json, "about");
    return JSON.writeValueAsString(RepeatedText.shorten(json));
  }

  private void write(Generation result, boolean isBrief, ObjectNode json)
      throws NotRecordableException {
    AssistantMessage message = result.getOutput();
    messages.checkWhole(message);
    json.putArray("parts").addAll(messages.partsOf(message).stream().map(Part::toJson).toList());
    String lost = write(message.getMetadata().entrySet(), isBrief, json, "metadata");
    if (lost != null) {
      throw new NotRecordableException(
          "the metadata \"%s\" of its message is a %s"
              .formatted(lost, ObjectUtils.nullSafeClassName(message.getMetadata().get(lost))));
    }
    ChatGenerationMetadata about = result.getMetadata();
    put(json, "finish", about.getFinishReason());
    if (!Objects.equals(
        FinishReasons.categoryOf(about),
        FinishReasons.categoryOf(
            ChatGenerationMetadata.builder().finishReason(about.getFinishReason()).build()))) {
      put(json, "category", FinishReasons.categoryOf(about));
    }
    if (!about.getContentFilters().isEmpty()) {
      about.getContentFilters().forEach(json.putArray("filters")::add);
    }
    write(about.entrySet(), isBrief, json, "about");
  }

  /** Returns a key whose value could not be written although a request may need it, if any. */
  private @Nullable String write(
      Collection<Map.Entry<String, Object>> entries,
      boolean isBrief,
      ObjectNode parent,
      String field) {
    String lost = null;
    for (Map.Entry<String, Object> entry : entries) {
      String key = entry.getKey();
      boolean isDescription = DESCRIPTIONS.contains(key);
      if (NEVER_STORED.contains(key)
          || (isBrief && (isDescription || ObjectUtils.isEmpty(entry.getValue())))) {
        continue;
      }
      JsonNode value = metadata.write(entry.getValue());
      if (value != null) {
        parent.withObjectProperty(field).set(key, value);
      } else if (!isDescription) {
        lost = key;
      }
    }
    return lost;
  }

  private static void put(ObjectNode json, String field, @Nullable String value) {
    if (!ObjectUtils.isEmpty(value)) {
      json.put(field, value);
    }
  }

  public ChatResponse read(String stored, String model) {
    JsonNode json = RepeatedText.expand(JSON.readTree(stored));
    ChatResponseMetadata.Builder about =
        ChatResponseMetadata.builder().id(json.path("id").asString("")).model(model);
    read(json.path("about")).forEach(about::keyValue);
    JsonNode usage = json.path("usage");
    if (usage.isArray()) {
      about.usage(
          new DefaultUsage(
              usage.path(0).asInt(0),
              usage.path(1).asInt(0),
              usage.path(2).asInt(0),
              null,
              usage.path(3).isNumber() ? usage.path(3).asLong() : null,
              usage.path(4).isNumber() ? usage.path(4).asLong() : null));
    }
    List<Generation> results = json.path("results").valueStream().map(this::readResult).toList();
    return new ChatResponse(results, about.build());
  }

  private Generation readResult(JsonNode json) {
    ChatGenerationMetadata.Builder about =
        ChatGenerationMetadata.builder()
            .finishReason(json.path("finish").stringValue(null))
            .metadata(read(json.path("about")));
    json.path("filters").forEach(filter -> about.contentFilter(filter.asString()));
    if (json.has("category") && MessageParts.exist()) {
      PropertyAccessorFactory.forDirectFieldAccess(about)
          .setPropertyValue(FinishReasons.CATEGORY, json.path("category").asString());
    }
    List<Part> parts = json.path("parts").valueStream().map(Part::fromJson).toList();
    return new Generation(messages.build(parts, read(json.path("metadata"))), about.build());
  }

  @SuppressWarnings("NullAway") // A provider's null comes back as it was.
  private Map<String, Object> read(JsonNode json) {
    Map<String, Object> entries = new HashMap<>();
    json.forEachEntry((key, value) -> entries.put(key, metadata.read(value)));
    return entries;
  }
}
