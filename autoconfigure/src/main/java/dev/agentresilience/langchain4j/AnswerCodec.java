package dev.agentresilience.langchain4j;

import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The stored form of a model's answer: its whole message, and the metadata that all providers
 * share.
 */
final class AnswerCodec {
  private static final Log log = LogFactory.getLog(AnswerCodec.class);
  private static final String FORMAT = "lc1";

  private final StoredParts parts;

  AnswerCodec(ValueCodec values) {
    parts = new StoredParts(values);
  }

  /** It has no JSON if a part of the message would be lost, which the next request might need. */
  RecordedAnswer write(ChatResponse answer) {
    AiMessage message = answer.aiMessage();
    ObjectNode json = StoredParts.JSON.createObjectNode();
    put(json, "text", message.text());
    put(json, "thinking", message.thinking());
    for (ToolExecutionRequest call : message.toolExecutionRequests()) {
      json.withArrayProperty("calls")
          .addArray()
          .add(call.id())
          .add(call.name())
          .add(call.arguments());
    }
    String lost = parts.writeAttributes(message.attributes(), json);
    if (lost != null) {
      log.warn(
          "A model's answer cannot be recorded whole, because its attribute \"%s\" is a %s. After a crash or an approval its conversation is asked afresh from there."
              .formatted(lost, ObjectUtils.nullSafeClassName(message.attributes().get(lost))));
    }
    put(json, "id", answer.id());
    put(json, "finish", answer.finishReason() == null ? null : answer.finishReason().name());
    TokenUsage usage = answer.tokenUsage();
    if (usage != null) {
      json.putArray("usage")
          .add(usage.inputTokenCount())
          .add(usage.outputTokenCount())
          .add(usage.totalTokenCount());
    }
    return new RecordedAnswer(
        FORMAT,
        lost == null ? json.toString() : null,
        Objects.toString(answer.modelName(), ""),
        usage == null ? 0 : TokenCounts.inputOf(usage),
        usage == null ? 0 : TokenCounts.outputOf(usage));
  }

  private static void put(ObjectNode json, String name, @Nullable String value) {
    if (value != null) {
      json.put(name, value);
    }
  }

  ChatResponse read(RecordedAnswer recorded) {
    JsonNode json = StoredParts.JSON.readTree(recorded.jsonIn(FORMAT));
    JsonNode usage = json.path("usage");
    return ChatResponse.builder()
        .aiMessage(
            AiMessage.builder()
                .text(json.path("text").stringValue(null))
                .thinking(json.path("thinking").stringValue(null))
                .toolExecutionRequests(
                    json.path("calls").valueStream().map(AnswerCodec::callOf).toList())
                .attributes(parts.readAttributes(json))
                .build())
        .id(json.path("id").stringValue(null))
        .modelName(recorded.model().isEmpty() ? null : recorded.model())
        .finishReason(
            json.has("finish") ? FinishReason.valueOf(json.path("finish").stringValue()) : null)
        .tokenUsage(
            usage.isArray()
                ? new TokenUsage(count(usage.path(0)), count(usage.path(1)), count(usage.path(2)))
                : null)
        .build();
  }

  private static ToolExecutionRequest callOf(JsonNode call) {
    return ToolExecutionRequest.builder()
        .id(call.path(0).stringValue(null))
        .name(call.path(1).stringValue(null))
        .arguments(call.path(2).stringValue(null))
        .build();
  }

  private static @Nullable Integer count(JsonNode json) {
    return json.isNumber() ? json.intValue() : null;
  }
}
