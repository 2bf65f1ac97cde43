package dev.agentresilience.providers;

import static dev.agentresilience.providers.Protocol.quoted;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The Messages API. */
final class AnthropicProtocol implements Protocol {
  private static final String USAGE =
      """
      "usage":{"input_tokens":100,"output_tokens":15,"cache_read_input_tokens":40,\
      "cache_creation_input_tokens":20}""";

  @Override
  public Reading read(JsonNode request) {
    Reading reading = new Reading();
    for (JsonNode message : request.path("messages")) {
      JsonNode content = message.path("content");
      reading.require(
          content.isString() ? !content.asString().isBlank() : !content.isEmpty(),
          "Messages must have content");
      content.forEach(block -> read(block, reading));
    }
    reading.requireIds("[a-zA-Z0-9_-]+");
    reading.requireNames();
    reading.require(
        !(request.has("temperature") && request.has("top_p")),
        "temperature and top_p cannot both be specified");
    reading.maxTokens = request.path("max_tokens").asInt(0);
    return reading;
  }

  private void read(JsonNode block, Reading reading) {
    switch (block.path("type").asString()) {
      case "text" -> reading.require(!block.path("text").asString().isBlank(), "Blank text");
      case "thinking" ->
          reading.require(block.path("signature").asString().equals(signature()), "Bad signature");
      case "tool_use" -> {
        reading.require(block.path("input").isObject(), "Input must be an object");
        reading.calls.add(
            new Call(
                block.path("id").asString(),
                block.path("name").asString(),
                block.path("input").toString()));
      }
      default ->
          reading.results.add(
              new Result(block.path("tool_use_id").asString(), block.path("content").toString()));
    }
  }

  @Override
  public Body answer(List<Call> calls, boolean stream) {
    List<String> blocks = new ArrayList<>();
    List<String> deltas = new ArrayList<>();
    if (calls.isEmpty()) {
      blocks.add("{\"type\":\"text\",\"text\":\"%s\"}".formatted(stream ? "" : "Done"));
      deltas.add("{\"type\":\"text_delta\",\"text\":\"Done\"}");
    } else {
      blocks.add(
          "{\"type\":\"thinking\",\"thinking\":\"Hm\",\"signature\":\"%s\"}"
              .formatted(stream ? "" : signature()));
      deltas.add("{\"type\":\"signature_delta\",\"signature\":\"%s\"}".formatted(signature()));
    }
    for (Call call : calls) {
      blocks.add(
          """
          {"type":"tool_use","id":"%s","name":"%s","input":%s,"caller":{"type":"direct"}}"""
              .formatted(call.id(), call.name(), stream ? "{}" : call.arguments()));
      deltas.add(
          "{\"type\":\"input_json_delta\",\"partial_json\":%s}"
              .formatted(quoted(call.arguments())));
    }
    String stop = quoted(calls.isEmpty() ? "end_turn" : "tool_use");
    if (!stream) {
      return Protocol.json(message(String.join(",", blocks), stop));
    }
    StringBuilder events =
        new StringBuilder(event("message_start", ",\"message\":" + message("", "null")));
    for (int i = 0; i < blocks.size(); i++) {
      String index = ",\"index\":" + i;
      events
          .append(event("content_block_start", index + ",\"content_block\":" + blocks.get(i)))
          .append(event("content_block_delta", index + ",\"delta\":" + deltas.get(i)))
          .append(event("content_block_stop", index));
    }
    events.append(event("message_delta", ",\"delta\":{\"stop_reason\":" + stop + "}," + USAGE));
    return Protocol.body("text/event-stream", events + event("message_stop", ""));
  }

  private static String message(String blocks, String stop) {
    return """
        {"id":"msg_1","type":"message","role":"assistant","model":"claude","content":[%s],\
        "stop_reason":%s,"stop_sequence":null,%s}"""
        .formatted(blocks, stop, USAGE);
  }

  private static String event(String type, String fields) {
    return "event: %s\ndata: {\"type\":\"%s\"%s}\n\n".formatted(type, type, fields);
  }

  @Override
  public String id(int number) {
    return "toolu_01A09q90qw90lq917835lq" + number;
  }

  @Override
  public String signature() {
    return "signed-by-anthropic";
  }

  @Override
  public String error(int status, String message) {
    return "{\"type\":\"error\",\"error\":{\"type\":\"error\",\"message\":%s}}"
        .formatted(quoted(message));
  }
}
