package dev.agentresilience.providers;

import static dev.agentresilience.providers.Protocol.quoted;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** OpenAI's Chat Completions API, as each of those that speak it differs. */
enum ChatCompletions implements Protocol {
  /** A reasoning model of OpenAI's own. */
  OPENAI("[\\s\\S]{1,40}", "call_Xq3v9TfLm2Rb7YwKp4Nc8Zd%d") {
    @Override
    void check(JsonNode request, Reading reading) {
      for (String option : List.of("max_tokens", "temperature", "top_p", "frequency_penalty")) {
        reading.require(!request.has(option), "Unsupported parameter: " + option);
      }
    }
  },

  /** A gateway to a model that numbers its calls, and wants its reasoning back. */
  GATEWAY(".+", "functions.stock:%d") {
    @Override
    void check(JsonNode request, Reading reading) {
      for (JsonNode message : request.findParents("tool_calls")) {
        reading.require(message.has("reasoning_content"), "reasoning_content is missing");
      }
    }

    @Override
    public String signature() {
      return "reasoned-by-gateway";
    }
  },

  MISTRAL("[a-zA-Z0-9]{9}", "D681Pe%03d") {
    @Override
    void check(JsonNode request, Reading reading) {
      reading.require(
          !request.has("max_completion_tokens") && request.findValue("reasoning_content") == null,
          "Extra inputs are not permitted");
      String previous = "";
      for (JsonNode message : request.path("messages")) {
        String role = message.path("role").asString();
        reading.require(!(previous + role).equals("tooluser"), "Unexpected role after role 'tool'");
        reading.require(
            !role.equals("assistant")
                || message.has("tool_calls")
                || !message.path("content").asString("").isEmpty(),
            "Assistant message must have either content or tool_calls");
        previous = role;
      }
    }
  },

  /** Google's endpoint for this API. */
  GOOGLE(".+", "function-call-%d") {
    @Override
    void check(JsonNode request, Reading reading) {
      for (JsonNode calls : request.findValues("tool_calls")) {
        reading.require(
            List.of(signature(), "skip_thought_signature_validator")
                .contains(calls.at("/0/extra_content/google/thought_signature").asString("")),
            "Function call is missing a thought_signature");
      }
    }

    @Override
    public String signature() {
      return "signed-by-google";
    }
  };

  private final String acceptedIds;
  private final String ownIds;

  ChatCompletions(String acceptedIds, String ownIds) {
    this.acceptedIds = acceptedIds;
    this.ownIds = ownIds;
  }

  abstract void check(JsonNode request, Reading reading);

  @Override
  public Reading read(JsonNode request) {
    Reading reading = new Reading();
    for (JsonNode message : request.path("messages")) {
      for (JsonNode call : message.path("tool_calls")) {
        String arguments = call.at("/function/arguments").asString();
        reading.require(isObject(arguments), "Arguments must be a JSON object");
        reading.calls.add(
            new Call(call.path("id").asString(), call.at("/function/name").asString(), arguments));
      }
      if (message.path("role").asString().equals("tool")) {
        reading.results.add(
            new Result(
                message.path("tool_call_id").asString(""), message.path("content").toString()));
      }
    }
    reading.requireIds(acceptedIds);
    reading.requireNames();
    check(request, reading);
    reading.maxTokens =
        request.path("max_tokens").asInt(request.path("max_completion_tokens").asInt(0));
    return reading;
  }

  private static boolean isObject(String text) {
    try {
      return JsonMapper.shared().readTree(text).isObject();
    } catch (JacksonException notJson) {
      return false;
    }
  }

  @Override
  public Body answer(List<Call> calls, boolean stream) {
    List<String> written = new ArrayList<>();
    for (Call call : calls) {
      String signed =
          this == GOOGLE && written.isEmpty()
              ? ",\"extra_content\":{\"google\":{\"thought_signature\":\"%s\"}}"
                  .formatted(signature())
              : "";
      written.add(
          """
          {%s"id":"%s","type":"function","function":{"name":"%s","arguments":%s}%s}"""
              .formatted(
                  stream ? "\"index\":" + written.size() + "," : "",
                  call.id(),
                  call.name(),
                  quoted(call.arguments()),
                  signed));
    }
    String message =
        calls.isEmpty()
            ? "\"content\":\"Done\""
            : (this == GATEWAY
                    ? "\"content\":\"\\n\\n\",\"reasoning_content\":" + quoted(signature())
                    : "\"content\":\"\"")
                + ",\"tool_calls\":"
                + written;
    // Google leaves the thinking out of the completion's tokens.
    String usage =
        this == MISTRAL
            ? "\"prompt_tokens\":100,\"completion_tokens\":15,\"total_tokens\":115"
            : """
            "prompt_tokens":140,"completion_tokens":%d,"total_tokens":155,\
            "prompt_tokens_details":{"cached_tokens":40}"""
                .formatted(this == GOOGLE ? 10 : 15);
    String completion =
        """
        {"id":"chatcmpl-1","object":"%s","created":1,"model":"model","choices":[{"index":0,\
        "%s":{"role":"assistant",%s},"finish_reason":"%s"}],"usage":{%s}}"""
            .formatted(
                stream ? "chat.completion.chunk" : "chat.completion",
                stream ? "delta" : "message",
                message,
                calls.isEmpty() ? "stop" : "tool_calls",
                usage);
    return stream ? Protocol.events(completion, "[DONE]") : Protocol.json(completion);
  }

  @Override
  public String id(int number) {
    return ownIds.formatted(number);
  }

  @Override
  public String signature() {
    return null;
  }

  @Override
  public String error(int status, String message) {
    return "{\"error\":{\"message\":%s}}".formatted(quoted(message));
  }
}
