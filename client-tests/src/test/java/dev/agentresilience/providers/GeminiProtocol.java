package dev.agentresilience.providers;

import static dev.agentresilience.providers.Protocol.quoted;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The Gemini API, with the rules of Gemini 3. */
final class GeminiProtocol implements Protocol {

  @Override
  public Reading read(JsonNode request) {
    Reading reading = new Reading();
    List<String> answered = new ArrayList<>();
    for (JsonNode content : request.path("contents")) {
      reading.require(!content.path("parts").isEmpty(), "contents.parts must not be empty");
      boolean first = true;
      for (JsonNode part : content.path("parts")) {
        if (part.has("functionCall")) {
          // Bytes may come in either alphabet of Base64.
          String signed = part.path("thoughtSignature").asString("").replace('/', '_');
          reading.require(
              !first || List.of(signature(), "skip_thought_signature_validator").contains(signed),
              "Function call is missing a thought_signature");
          first = false;
          JsonNode call = part.path("functionCall");
          reading.calls.add(
              new Call(
                  call.path("id").asString(""),
                  call.path("name").asString(""),
                  call.path("args").toString()));
        } else if (part.has("functionResponse")) {
          JsonNode result = part.path("functionResponse");
          answered.add(result.path("name").asString(""));
          reading.results.add(
              new Result(result.path("id").asString(""), result.path("response").toString()));
        }
      }
    }
    reading.requireNames();
    reading.require(
        answered.equals(reading.calls.stream().map(Call::name).toList()),
        "Function responses must match the function calls");
    reading.require(request.findValue("frequencyPenalty") == null, "Penalty is not enabled");
    reading.maxTokens = request.at("/generationConfig/maxOutputTokens").asInt(0);
    return reading;
  }

  @Override
  public Body answer(List<Call> calls, boolean stream) {
    List<String> parts = new ArrayList<>();
    for (Call call : calls) {
      parts.add(
          "{\"functionCall\":{\"name\":\"%s\",\"args\":%s}%s}"
              .formatted(
                  call.name(),
                  call.arguments(),
                  parts.isEmpty() ? ",\"thoughtSignature\":" + quoted(signature()) : ""));
    }
    String answer =
        """
        {"candidates":[{"content":{"role":"model","parts":%s},"finishReason":"STOP","index":0}],\
        "modelVersion":"gemini","usageMetadata":{"promptTokenCount":130,\
        "cachedContentTokenCount":40,"toolUsePromptTokenCount":10,"candidatesTokenCount":10,\
        "thoughtsTokenCount":5,"totalTokenCount":155}}"""
            .formatted(calls.isEmpty() ? "[{\"text\":\"Done\"}]" : parts);
    return stream ? Protocol.events(answer) : Protocol.json(answer);
  }

  @Override
  public String id(int number) {
    return "";
  }

  @Override
  public String signature() {
    return "SignedByGemini00";
  }

  /** It names its wait in the body. */
  @Override
  public String error(int status, String message) {
    String wait = "{\"@type\":\"type.googleapis.com/google.rpc.RetryInfo\",\"retryDelay\":\"60s\"}";
    return "{\"error\":{\"code\":%d,\"message\":%s,\"details\":[%s]}}"
        .formatted(status, quoted(message), status == 429 ? wait : "");
  }
}
