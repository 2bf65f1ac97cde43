package dev.agentresilience.testing;

import dev.agentresilience.testing.ModelProvider.Request;
import dev.agentresilience.testing.ModelReply.ToolUse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The bodies and events of Anthropic's Messages and OpenAI's Chat Completions and Embeddings. */
final class ModelProtocols {
  private static final AtomicInteger IDS = new AtomicInteger();

  /** The events of a stream: before any content, the content, and those that end it. */
  record Events(List<String> opening, List<String> content, List<String> closing) {}

  private ModelProtocols() {}

  static String error(Request request, String type, String message) {
    return json(
        request.isAnthropic()
            ? of("type", "error", "error", of("type", type, "message", message))
            : of("error", of("message", message, "type", type, "param", null, "code", type)));
  }

  static String overloadEvent(Request request) {
    return request.isAnthropic()
        ? "event: error\ndata: " + error(request, "overloaded_error", "Overloaded") + "\n\n"
        : "data: " + error(request, "server_error", "The server is overloaded") + "\n\n";
  }

  static String body(Request request, ModelReply reply) {
    if (reply.json != null) {
      return reply.json;
    }
    if (request.path().endsWith("/embeddings")) {
      return json(embeddings(request, reply));
    }
    return json(request.isAnthropic() ? message(request, reply) : completion(request, reply));
  }

  static Events events(Request request, ModelReply reply) {
    return request.isAnthropic() ? messageEvents(request, reply) : completionEvents(request, reply);
  }

  private static Map<String, Object> message(Request request, ModelReply reply) {
    List<Object> blocks = new ArrayList<>();
    if (reply.thinking != null) {
      blocks.add(of("type", "thinking", "thinking", reply.thinking, "signature", reply.signature));
    }
    if (!reply.chunks.isEmpty()) {
      blocks.add(of("type", "text", "text", String.join("", reply.chunks)));
    }
    for (ToolUse use : reply.toolUses) {
      blocks.add(toolUse(use, JsonMapper.shared().readTree(use.arguments())));
    }
    return message(request, blocks, stopReason(reply), messageUsage(reply, reply.outputTokens));
  }

  private static Map<String, Object> message(
      Request request, List<Object> blocks, String stopReason, Object usage) {
    Map<String, Object> message = of("id", id("msg"), "type", "message", "role", "assistant");
    message.putAll(of("model", request.model(), "content", blocks, "usage", usage));
    message.putAll(of("stop_reason", stopReason, "stop_sequence", null));
    return message;
  }

  private static Object toolUse(ToolUse use, Object input) {
    Map<String, Object> block = of("type", "tool_use", "id", id("toolu"), "name", use.name());
    block.putAll(of("input", input, "caller", of("type", "direct")));
    return block;
  }

  private static Object messageUsage(ModelReply reply, int outputTokens) {
    Map<String, Object> usage =
        of("input_tokens", reply.inputTokens, "output_tokens", outputTokens);
    usage.put("cache_read_input_tokens", reply.cacheReadTokens);
    usage.put("cache_creation_input_tokens", reply.cacheWriteTokens);
    return usage;
  }

  private static String stopReason(ModelReply reply) {
    if (reply.finishReason != null) {
      return reply.finishReason;
    }
    return reply.atTokenLimit ? "max_tokens" : reply.toolUses.isEmpty() ? "end_turn" : "tool_use";
  }

  private static Events messageEvents(Request request, ModelReply reply) {
    List<String> content = new ArrayList<>();
    int index = 0;
    if (reply.thinking != null) {
      block(
          content,
          index++,
          of("type", "thinking", "thinking", "", "signature", ""),
          List.of(
              of("type", "thinking_delta", "thinking", reply.thinking),
              of("type", "signature_delta", "signature", reply.signature)));
    }
    if (!reply.chunks.isEmpty()) {
      block(
          content,
          index++,
          of("type", "text", "text", ""),
          reply.chunks.stream().map(text -> of("type", "text_delta", "text", text)).toList());
    }
    for (ToolUse use : reply.toolUses) {
      block(
          content,
          index++,
          toolUse(use, of()),
          List.of(of("type", "input_json_delta", "partial_json", use.arguments())));
    }
    Object start = message(request, List.of(), null, messageUsage(reply, 1));
    Object stop = of("stop_reason", stopReason(reply), "stop_sequence", null);
    return new Events(
        List.of(event("message_start", "message", start), event("ping")),
        content,
        List.of(
            event("message_delta", "delta", stop, "usage", messageUsage(reply, reply.outputTokens)),
            event("message_stop")));
  }

  /** One piece for each delta, so that a pause before a piece is one before a chunk. */
  private static void block(List<String> events, int index, Object start, List<?> deltas) {
    String opening = event("content_block_start", "index", index, "content_block", start);
    String closing = event("content_block_stop", "index", index);
    for (int at = 0; at < deltas.size(); at++) {
      events.add(
          (at == 0 ? opening : "")
              + event("content_block_delta", "index", index, "delta", deltas.get(at))
              + (at == deltas.size() - 1 ? closing : ""));
    }
  }

  private static String event(String type, Object... pairs) {
    Map<String, Object> data = of("type", type);
    data.putAll(of(pairs));
    return "event: " + type + "\ndata: " + json(data) + "\n\n";
  }

  private static Map<String, Object> completion(Request request, ModelReply reply) {
    String text = reply.chunks.isEmpty() ? null : String.join("", reply.chunks);
    Map<String, Object> message = of("role", "assistant", "content", text, "refusal", null);
    if (reply.thinking != null) {
      message.put("reasoning_content", reply.thinking);
    }
    if (!reply.toolUses.isEmpty()) {
      message.put("tool_calls", toolCalls(reply));
    }
    Map<String, Object> completion = envelope(request, id("chatcmpl"), "chat.completion");
    completion.put("choices", List.of(choice("message", message, finishReason(reply))));
    completion.put("usage", completionUsage(reply));
    return completion;
  }

  private static Events completionEvents(Request request, ModelReply reply) {
    String id = id("chatcmpl");
    List<String> content = new ArrayList<>();
    if (reply.thinking != null) {
      content.add(chunk(request, id, of("reasoning_content", reply.thinking), null));
    }
    reply.chunks.forEach(text -> content.add(chunk(request, id, of("content", text), null)));
    toolCalls(reply)
        .forEach(call -> content.add(chunk(request, id, of("tool_calls", List.of(call)), null)));
    List<String> closing = new ArrayList<>(List.of(chunk(request, id, of(), finishReason(reply))));
    if (request.json().at("/stream_options/include_usage").asBoolean(false)) {
      Map<String, Object> usage = envelope(request, id, "chat.completion.chunk");
      usage.putAll(of("choices", List.of(), "usage", completionUsage(reply)));
      closing.add("data: " + json(usage) + "\n\n");
    }
    closing.add("data: [DONE]\n\n");
    String role = chunk(request, id, of("role", "assistant", "content", ""), null);
    return new Events(List.of(role, ": ping\n\n"), content, closing);
  }

  private static String chunk(Request request, String id, Object delta, String finishReason) {
    Map<String, Object> chunk = envelope(request, id, "chat.completion.chunk");
    chunk.put("choices", List.of(choice("delta", delta, finishReason)));
    return "data: " + json(chunk) + "\n\n";
  }

  private static Map<String, Object> envelope(Request request, String id, String object) {
    return of("id", id, "object", object, "created", 1, "model", request.model());
  }

  private static Object choice(String field, Object value, String finishReason) {
    return of("index", 0, field, value, "finish_reason", finishReason, "logprobs", null);
  }

  private static List<Object> toolCalls(ModelReply reply) {
    List<Object> calls = new ArrayList<>();
    for (ToolUse use : reply.toolUses) {
      Object function = of("name", use.name(), "arguments", use.arguments());
      calls.add(
          of("index", calls.size(), "id", id("call"), "type", "function", "function", function));
    }
    return calls;
  }

  private static Object completionUsage(ModelReply reply) {
    int prompt = reply.inputTokens + reply.cacheReadTokens;
    Map<String, Object> usage =
        of("prompt_tokens", prompt, "completion_tokens", reply.outputTokens);
    usage.put("total_tokens", prompt + reply.outputTokens);
    usage.put("prompt_tokens_details", of("cached_tokens", reply.cacheReadTokens));
    return usage;
  }

  private static String finishReason(ModelReply reply) {
    if (reply.finishReason != null) {
      return reply.finishReason;
    }
    return reply.atTokenLimit ? "length" : reply.toolUses.isEmpty() ? "stop" : "tool_calls";
  }

  /** The vector of a text is its length. */
  private static Object embeddings(Request request, ModelReply reply) {
    JsonNode input = request.json().path("input");
    List<JsonNode> texts = input.isArray() ? List.copyOf(input.values()) : List.of(input);
    List<?> data =
        IntStream.range(0, texts.size())
            .mapToObj(
                index -> {
                  List<Double> vector = List.of((double) texts.get(index).asString().length());
                  return of("object", "embedding", "index", index, "embedding", vector);
                })
            .toList();
    Object usage = of("prompt_tokens", reply.inputTokens, "total_tokens", reply.inputTokens);
    return of("object", "list", "model", request.model(), "data", data, "usage", usage);
  }

  private static String id(String prefix) {
    return prefix + "_" + IDS.incrementAndGet();
  }

  private static Map<String, Object> of(Object... pairs) {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      map.put((String) pairs[i], pairs[i + 1]);
    }
    return map;
  }

  private static String json(Object value) {
    return JsonMapper.shared().writeValueAsString(value);
  }
}
