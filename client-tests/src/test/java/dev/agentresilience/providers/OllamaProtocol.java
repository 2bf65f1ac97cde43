package dev.agentresilience.providers;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** Ollama's own API, whose calls may have no id. */
final class OllamaProtocol implements Protocol {

  @Override
  public Reading read(JsonNode request) {
    Reading reading = new Reading();
    for (JsonNode message : request.path("messages")) {
      for (JsonNode call : message.path("tool_calls")) {
        JsonNode arguments = call.at("/function/arguments");
        reading.require(arguments.isObject(), "Arguments must be an object");
        reading.calls.add(
            new Call(
                call.path("id").asString(""),
                call.at("/function/name").asString(),
                arguments.toString()));
      }
      if (message.path("role").asString().equals("tool")) {
        reading.results.add(new Result("", message.path("content").toString()));
      }
    }
    reading.maxTokens = request.at("/options/num_predict").asInt(0);
    return reading;
  }

  @Override
  public Body answer(List<Call> calls, boolean stream) {
    List<String> written =
        calls.stream()
            .map(
                call ->
                    "{\"function\":{\"name\":\"%s\",\"arguments\":%s}}"
                        .formatted(call.name(), call.arguments()))
            .toList();
    String answer =
        """
        {"model":"qwen3","created_at":"2026-01-01T00:00:00Z","message":{"role":"assistant",%s},\
        "done":true,"done_reason":"stop","prompt_eval_count":100,"eval_count":15}
        """
            .formatted(
                calls.isEmpty()
                    ? "\"content\":\"Done\""
                    : "\"content\":\"\",\"tool_calls\":" + written);
    return Protocol.body(stream ? "application/x-ndjson" : "application/json", answer);
  }

  @Override
  public String id(int number) {
    return "";
  }

  @Override
  public String signature() {
    return null;
  }

  @Override
  public String error(int status, String message) {
    return "{\"error\":%s}".formatted(Protocol.quoted(message));
  }
}
