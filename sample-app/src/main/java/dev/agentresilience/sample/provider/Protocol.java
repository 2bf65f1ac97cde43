package dev.agentresilience.sample.provider;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** How one provider words requests and answers. */
interface Protocol {

  Conversation read(JsonNode request);

  JsonNode answer(String model, Turn turn, long inputTokens);

  /** The same answer as server-sent events. */
  List<String> events(String model, Turn turn, long inputTokens);

  JsonNode error(String type, String message);

  Provider.Answer noCredit();

  Map<String, String> limitHeaders(Bucket requests, Bucket inputTokens);

  static ObjectNode object() {
    return JsonMapper.shared().createObjectNode();
  }

  static String newId(String prefix) {
    return prefix + "_" + UUID.randomUUID().toString().replace("-", "");
  }
}
