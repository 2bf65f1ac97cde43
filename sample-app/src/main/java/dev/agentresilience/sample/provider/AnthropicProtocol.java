package dev.agentresilience.sample.provider;

import static dev.agentresilience.sample.provider.Protocol.newId;
import static dev.agentresilience.sample.provider.Protocol.object;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Anthropic's Messages API. */
final class AnthropicProtocol implements Protocol {

  @Override
  public Conversation read(JsonNode request) {
    StringJoiner question = new StringJoiner("\n");
    Map<String, ToolUse> uses = new HashMap<>();
    Map<ToolUse, String> results = new HashMap<>();
    for (JsonNode message : request.path("messages")) {
      JsonNode content = message.path("content");
      if (content.isString() && message.path("role").asString().equals("user")) {
        question.add(content.asString());
      }
      for (JsonNode block : content) {
        if (block.has("input")) {
          uses.put(
              block.path("id").asString(),
              new ToolUse(block.path("name").asString(), block.path("input")));
        } else if (block.has("tool_use_id")) {
          results.put(
              uses.get(block.path("tool_use_id").asString()), block.path("content").asString());
        }
      }
    }
    return new Conversation(question.toString(), results);
  }

  @Override
  public ObjectNode answer(String model, Turn turn, long inputTokens) {
    ObjectNode message =
        object().put("id", newId("msg")).put("type", "message").put("role", "assistant");
    ArrayNode content = message.put("model", model).putArray("content");
    if (!turn.text().isEmpty()) {
      content.addObject().put("type", "text").put("text", turn.text());
    }
    for (ToolUse use : turn.toolUses()) {
      ObjectNode block = content.addObject().put("type", "tool_use").put("id", newId("toolu"));
      block.put("name", use.name()).set("input", use.arguments());
    }
    message.put("stop_reason", turn.toolUses().isEmpty() ? "end_turn" : "tool_use");
    message.putObject("usage").put("input_tokens", inputTokens).put("output_tokens", turn.tokens());
    return message;
  }

  @Override
  public List<String> events(String model, Turn turn, long inputTokens) {
    ObjectNode whole = answer(model, turn, inputTokens);
    ObjectNode empty = whole.deepCopy().putNull("stop_reason");
    empty.putArray("content");
    List<String> events = new ArrayList<>();
    events.add(event("message_start", object().set("message", empty)));
    int index = 0;
    for (JsonNode block : whole.path("content")) {
      ObjectNode start = (ObjectNode) block.deepCopy();
      List<ObjectNode> deltas = new ArrayList<>();
      if (block.has("text")) {
        start.put("text", "");
        turn.words()
            .forEach(word -> deltas.add(object().put("type", "text_delta").put("text", word)));
      } else {
        start.putObject("input");
        deltas.add(
            object()
                .put("type", "input_json_delta")
                .put("partial_json", block.path("input").toString()));
      }
      events.add(event("content_block_start", at(index).set("content_block", start)));
      for (ObjectNode delta : deltas) {
        events.add(event("content_block_delta", at(index).set("delta", delta)));
      }
      events.add(event("content_block_stop", at(index++)));
    }
    ObjectNode end = object().set("usage", whole.get("usage"));
    end.putObject("delta").set("stop_reason", whole.get("stop_reason"));
    events.add(event("message_delta", end));
    events.add(event("message_stop", object()));
    return events;
  }

  private static ObjectNode at(int index) {
    return object().put("index", index);
  }

  private static String event(String type, ObjectNode data) {
    return "event: " + type + "\ndata: " + data.put("type", type) + "\n\n";
  }

  @Override
  public JsonNode error(String type, String message) {
    return object()
        .put("type", "error")
        .set("error", object().put("type", type).put("message", message));
  }

  @Override
  public Provider.Answer noCredit() {
    return Provider.Answer.json(
        400, Map.of(), error("invalid_request_error", "Your credit balance is too low"));
  }

  @Override
  public Map<String, String> limitHeaders(Bucket requests, Bucket inputTokens) {
    Map<String, String> headers = new HashMap<>();
    Map.of("requests", requests, "input-tokens", inputTokens)
        .forEach(
            (name, bucket) -> {
              String prefix = "anthropic-ratelimit-" + name;
              headers.put(prefix + "-limit", Long.toString(bucket.limit()));
              headers.put(prefix + "-remaining", Long.toString(bucket.remaining()));
              headers.put(prefix + "-reset", Instant.now().plus(bucket.untilFull()).toString());
            });
    return headers;
  }
}
