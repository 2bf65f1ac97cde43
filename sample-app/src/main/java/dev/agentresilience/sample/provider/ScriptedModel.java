package dev.agentresilience.sample.provider;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/**
 * Asks for the prices, then for the stock, then compares. Like a real model it remembers nothing
 * between requests, so another provider can take over at any point.
 */
final class ScriptedModel {
  private static final String PRICE = "price";
  private static final String STOCK = "unitsInStock";

  private final Conversation conversation;
  private final List<JsonNode> lines;

  ScriptedModel(Conversation conversation) {
    this.conversation = conversation;
    lines =
        List.copyOf(
            parse(conversation.question().lines().findFirst().orElse("")).path("lines").values());
  }

  Turn next() {
    if (lines.isEmpty()) {
      return new Turn(List.of(), "This model is scripted, and can only check a quote.");
    }
    List<ToolUse> wanted = missing(PRICE, lines);
    if (wanted.isEmpty()) {
      wanted =
          missing(STOCK, lines.stream().filter(line -> result(PRICE, line).isObject()).toList());
    }
    return new Turn(wanted, wanted.isEmpty() ? answer() : "");
  }

  private List<ToolUse> missing(String tool, List<JsonNode> among) {
    return among.stream()
        .map(line -> use(tool, line))
        .filter(use -> !conversation.results().containsKey(use))
        .toList();
  }

  private String answer() {
    List<String> objections = new ArrayList<>();
    List<String> cached = new ArrayList<>();
    List<String> unchecked = new ArrayList<>();
    for (JsonNode line : lines) {
      String sku = line.path("sku").asString();
      JsonNode price = result(PRICE, line);
      JsonNode units = result(STOCK, line);
      if (price.isNull()) {
        objections.add(sku + " is not a known article");
      } else if (!units.isNumber()) {
        unchecked.add(sku);
      } else {
        long list = price.path("cents").asLong();
        if (price.path("cached").asBoolean()) {
          cached.add(sku);
        }
        if (line.path("cents").asLong() > list) {
          objections.add(sku + " is above its list price of " + list + " cents");
        }
        if (units.asLong() < line.path("quantity").asLong()) {
          objections.add(sku + " is short in stock");
        }
      }
    }
    return conversation.question().contains("JSON Schema")
        ? JsonMapper.shared()
            .writeValueAsString(
                Map.of("objections", objections, "cachedPrices", cached, "unchecked", unchecked))
        : inWords(objections, unchecked);
  }

  private static String inWords(List<String> objections, List<String> unchecked) {
    List<String> findings = new ArrayList<>(objections);
    unchecked.forEach(sku -> findings.add(sku + " could not be checked"));
    return findings.isEmpty()
        ? "No price is above the list, and everything is in stock."
        : String.join(". ", findings) + ".";
  }

  private JsonNode result(String tool, JsonNode line) {
    return parse(conversation.results().get(use(tool, line)));
  }

  private static ToolUse use(String tool, JsonNode line) {
    return new ToolUse(tool, line.path("sku").asString());
  }

  /** A tool that failed gives a sentence in place of JSON. */
  private static JsonNode parse(@Nullable String text) {
    try {
      return text == null ? MissingNode.getInstance() : JsonMapper.shared().readTree(text);
    } catch (JacksonException notJson) {
      return MissingNode.getInstance();
    }
  }
}
