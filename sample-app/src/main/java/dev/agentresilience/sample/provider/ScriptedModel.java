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
 * Asks for the prices, then for the stock, then compares. Where it is offered the tool that orders,
 * it asks for the stock and orders. Like a real model it remembers nothing between requests, so
 * another provider can take over at any point.
 */
final class ScriptedModel {
  private static final String PRICE = "price";
  private static final String STOCK = "unitsInStock";
  private static final String ORDER = "placeOrder";

  private final Conversation conversation;
  private final JsonNode quote;
  private final List<JsonNode> lines;

  ScriptedModel(Conversation conversation) {
    this.conversation = conversation;
    quote = parse(conversation.question().lines().findFirst().orElse(""));
    lines = List.copyOf(quote.path("lines").values());
  }

  Turn next(List<String> tools) {
    if (lines.isEmpty()) {
      return new Turn(List.of(), "This model is scripted, and can only handle a quote.");
    }
    return tools.contains(ORDER) ? order() : check();
  }

  private Turn order() {
    for (Map.Entry<ToolUse, String> done : conversation.results().entrySet()) {
      if (done.getKey().name().equals(ORDER)) {
        String number = parse(done.getValue()).findPath("number").asString("");
        return new Turn(
            List.of(), number.isEmpty() ? "It is not ordered." : "Ordered as " + number + ".");
      }
    }
    List<ToolUse> wanted = missing(STOCK, lines);
    if (!wanted.isEmpty()) {
      return new Turn(wanted, "");
    }
    if (lines.stream()
        .anyMatch(line -> result(STOCK, line).asLong(0) < line.path("quantity").asLong())) {
      return new Turn(List.of(), "It is not ordered, since the stock is short.");
    }
    // Like a real model, it never words the reason the same way twice.
    String reason = "Everything is in stock (" + Protocol.newId("check") + ").";
    JsonNode arguments = Protocol.object().put("reason", reason).set("quote", quote);
    return new Turn(List.of(new ToolUse(ORDER, arguments)), "");
  }

  private Turn check() {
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
    return new ToolUse(tool, Protocol.object().put("sku", line.path("sku").asString()));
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
