package dev.agentresilience.sample.provider;

import static dev.agentresilience.sample.provider.Protocol.newId;
import static dev.agentresilience.sample.provider.Protocol.object;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** OpenAI's Chat Completions API. */
final class OpenAiProtocol implements Protocol {

  @Override
  public Conversation read(JsonNode request) {
    StringJoiner question = new StringJoiner("\n");
    Map<String, ToolUse> uses = new HashMap<>();
    Map<ToolUse, String> results = new HashMap<>();
    for (JsonNode message : request.path("messages")) {
      String content = message.path("content").asString("");
      if (message.path("role").asString().equals("user")) {
        question.add(content);
      } else if (message.has("tool_call_id")) {
        results.put(uses.get(message.path("tool_call_id").asString()), content);
      }
      for (JsonNode call : message.path("tool_calls")) {
        JsonNode arguments =
            JsonMapper.shared().readTree(call.at("/function/arguments").asString());
        uses.put(
            call.path("id").asString(),
            new ToolUse(call.at("/function/name").asString(), arguments));
      }
    }
    return new Conversation(question.toString(), results);
  }

  @Override
  public JsonNode answer(String model, Turn turn, long inputTokens) {
    ObjectNode message = toolCalls(turn).put("role", "assistant").put("content", turn.text());
    return withChoice(head(model, "chat.completion"), "message", message, finishReason(turn))
        .set("usage", usage(turn, inputTokens));
  }

  @Override
  public List<String> events(String model, Turn turn, long inputTokens) {
    ObjectNode head = head(model, "chat.completion.chunk");
    List<ObjectNode> deltas = new ArrayList<>(List.of(object().put("role", "assistant")));
    turn.words().forEach(word -> deltas.add(object().put("content", word)));
    deltas.add(toolCalls(turn));
    List<Object> data = new ArrayList<>();
    deltas.forEach(delta -> data.add(withChoice(head, "delta", delta, null)));
    data.add(withChoice(head, "delta", object(), finishReason(turn)));
    head.putArray("choices");
    data.add(head.set("usage", usage(turn, inputTokens)));
    data.add("[DONE]");
    return data.stream().map(each -> "data: " + each + "\n\n").toList();
  }

  private static ObjectNode head(String model, String type) {
    ObjectNode head = object().put("id", newId("chatcmpl")).put("object", type);
    return head.put("created", Instant.now().getEpochSecond()).put("model", model);
  }

  private static ObjectNode withChoice(
      ObjectNode head, String field, ObjectNode value, @Nullable String finishReason) {
    ObjectNode whole = head.deepCopy();
    ObjectNode choice = whole.putArray("choices").addObject();
    choice.put("index", 0).put("finish_reason", finishReason).set(field, value);
    return whole;
  }

  private static ObjectNode toolCalls(Turn turn) {
    ObjectNode message = object();
    for (ToolUse use : turn.toolUses()) {
      ArrayNode calls = message.withArrayProperty("tool_calls");
      ObjectNode call = object().put("index", calls.size()).put("id", newId("call"));
      ObjectNode function = call.put("type", "function").putObject("function");
      function.put("name", use.name()).put("arguments", use.arguments().toString());
      calls.add(call);
    }
    return message;
  }

  private static String finishReason(Turn turn) {
    return turn.toolUses().isEmpty() ? "stop" : "tool_calls";
  }

  private static ObjectNode usage(Turn turn, long inputTokens) {
    return object()
        .put("prompt_tokens", inputTokens)
        .put("completion_tokens", turn.tokens())
        .put("total_tokens", inputTokens + turn.tokens());
  }

  @Override
  public JsonNode error(String type, String message) {
    return object()
        .set("error", object().put("message", message).put("type", type).put("code", type));
  }

  @Override
  public Provider.Answer noCredit() {
    return Provider.Answer.json(
        429, Map.of(), error("insufficient_quota", "You exceeded your current quota"));
  }

  @Override
  public Map<String, String> limitHeaders(Bucket requests, Bucket inputTokens) {
    Map<String, String> headers = new HashMap<>();
    Map.of("requests", requests, "tokens", inputTokens)
        .forEach(
            (name, bucket) -> {
              headers.put("x-ratelimit-limit-" + name, Long.toString(bucket.limit()));
              headers.put("x-ratelimit-remaining-" + name, Long.toString(bucket.remaining()));
              headers.put("x-ratelimit-reset-" + name, bucket.untilFull().toMillis() + "ms");
            });
    return headers;
  }
}
