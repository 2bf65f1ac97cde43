package dev.agentresilience.testing;

import static dev.agentresilience.testing.ModelReply.events;
import static dev.agentresilience.testing.ModelReply.raw;
import static dev.agentresilience.testing.ModelReply.text;

import java.util.LinkedHashMap;
import java.util.Map;

/** The ways in which a response with the status 200 holds no answer, by name. */
public final class NoAnswers {
  private static final String JSON = "application/json";
  private static final String ENVELOPE = "{\"id\":\"c\",\"created\":1,\"model\":\"gpt\",";

  private NoAnswers() {}

  /** Those that another attempt may mend, in OpenAI's protocol or else Anthropic's. */
  public static Map<String, ModelReply> passing(boolean openAi, boolean stream) {
    Map<String, ModelReply> all = new LinkedHashMap<>();
    all.put("502 inside", errorInside(502, "Provider returned error"));
    all.put("an error with no code", raw(JSON, "{\"error\":{\"message\":\"Upstream failed\"}}"));
    all.put("an error as text", raw(JSON, "{\"error\":\"Upstream failed\"}"));
    all.put("an empty body", raw(JSON, ""));
    all.put("an empty object", raw(JSON, "{}"));
    all.put("null", raw(JSON, "null"));
    all.put("half a body", raw(JSON, "{\"id\":\"c\",\"cho"));
    all.put("HTML", raw("text/html", "<html><body>Please wait</body></html>"));
    all.put("a stop with no token", text().usage(10, 0));
    if (stream) {
      all.put("a stream that ends early", text().thenCutShort());
    }
    if (!openAi) {
      return all;
    }
    all.put("no choices", completion(stream, "[]"));
    all.put("null for choices", completion(stream, "null"));
    all.put("no message", completion(stream, "[{\"index\":0,\"finish_reason\":\"stop\"}]"));
    all.put("no finish reason and no text", completion(stream, choice(stream, "")));
    all.put("finish reason error", text().finishReason("error"));
    all.put("a malformed call", text().finishReason("MALFORMED_FUNCTION_CALL"));
    all.put("tool_calls with no call", text().finishReason("tool_calls"));
    if (stream) {
      all.put("an error chunk", events(error(502, "Provider returned error"), "[DONE]"));
      all.put("a chunk that is no JSON", events("Bad gateway", "[DONE]"));
      all.put("only the last line", events("[DONE]"));
    } else {
      all.put("finish reason error after text", text("Hel").finishReason("error"));
      all.put("the same after a long text", text("l".repeat(50_000)).finishReason("error"));
    }
    return all;
  }

  public static ModelReply errorInside(int code, String message) {
    return raw(JSON, error(code, message));
  }

  /** A stream of these pieces with no finish reason and no usage. */
  public static ModelReply textWithNoFinishReason(String text, boolean done) {
    String chunk = ENVELOPE + "\"choices\":" + choice(true, text) + "}";
    return done ? events(chunk, "[DONE]") : events(chunk);
  }

  public static ModelReply textThenErrorChunk() {
    String chunk = ENVELOPE + "\"choices\":" + choice(true, "Hel") + "}";
    return events(chunk, error(502, "Provider returned error"), "[DONE]");
  }

  private static String error(int code, String message) {
    return "{\"error\":{\"code\":%d,\"message\":\"%s\"}}".formatted(code, message);
  }

  private static String choice(boolean stream, String text) {
    return "[{\"index\":0,\"%s\":{\"role\":\"assistant\",\"content\":\"%s\"},\"finish_reason\":null}]"
        .formatted(stream ? "delta" : "message", text);
  }

  private static ModelReply completion(boolean stream, String choices) {
    String body = ENVELOPE + "\"choices\":" + choices + "}";
    return stream ? events(body, "[DONE]") : raw(JSON, body);
  }
}
