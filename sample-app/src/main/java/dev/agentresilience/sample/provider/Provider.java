package dev.agentresilience.sample.provider;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Answers requests in one provider's protocol, within limits on requests and input tokens. */
public final class Provider {
  static final long REQUESTS_A_MINUTE = 300;
  static final long INPUT_TOKENS_A_MINUTE = 200_000;

  private final Protocol protocol;
  private final Bucket requests = new Bucket(REQUESTS_A_MINUTE);
  private final Bucket inputTokens = new Bucket(INPUT_TOKENS_A_MINUTE);

  /** An HTTP response. A stream's body has a part for each event. */
  public record Answer(int status, Map<String, String> headers, List<String> body) {
    static Answer json(int status, Map<String, String> headers, JsonNode body) {
      return of(status, headers, "application/json", List.of(body.toString()));
    }

    static Answer of(int status, Map<String, String> headers, String type, List<String> body) {
      Map<String, String> all = new HashMap<>(headers);
      all.put("Content-Type", type);
      return new Answer(status, all, body);
    }
  }

  private Provider(Protocol protocol) {
    this.protocol = protocol;
  }

  public static Provider anthropic() {
    return new Provider(new AnthropicProtocol());
  }

  public static Provider openAi() {
    return new Provider(new OpenAiProtocol());
  }

  /** With {@code spoilt}, a final answer loses its second half. */
  public synchronized Answer answer(String body, boolean spoilt) {
    JsonNode request = JsonMapper.shared().readTree(body);
    long tokens = body.length() / 4;
    if (tokens > inputTokens.limit()) {
      return error(413, "request_too_large", "The request exceeds the limit for a minute");
    }
    Duration wait =
        Collections.max(List.of(requests.untilRoomFor(1), inputTokens.untilRoomFor(tokens)));
    if (!wait.isZero()) {
      return throttle(wait.toSeconds() + 1);
    }
    requests.take(1);
    inputTokens.take(tokens);
    List<String> tools = request.path("tools").findValuesAsString("name");
    Turn turn = new ScriptedModel(protocol.read(request)).next(tools);
    if (spoilt) {
      turn = new Turn(turn.toolUses(), turn.text().substring(0, turn.text().length() / 2));
    }
    String model = request.path("model").asString();
    Map<String, String> headers = protocol.limitHeaders(requests, inputTokens);
    return request.path("stream").asBoolean(false)
        ? Answer.of(200, headers, "text/event-stream", protocol.events(model, turn, tokens))
        : Answer.json(200, headers, protocol.answer(model, turn, tokens));
  }

  public Answer overloaded() {
    return error(503, "overloaded_error", "Overloaded");
  }

  public Answer throttle(long seconds) {
    return Answer.json(
        429,
        Map.of("Retry-After", Long.toString(seconds)),
        protocol.error("rate_limit_error", "The rate limit is reached"));
  }

  public Answer noCredit() {
    return protocol.noCredit();
  }

  private Answer error(int status, String type, String message) {
    return Answer.json(status, Map.of(), protocol.error(type, message));
  }
}
