package dev.agentresilience.springai.answer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Stores each long string of a tree once, since an answer may hold its text or its reasoning three
 * times. A repeat of the nth long string is {@code ^n}, and a real first {@code ^} is doubled.
 */
final class RepeatedText {
  private static final int LONG = 16;
  private static final String MARK = "^";

  private RepeatedText() {}

  static JsonNode shorten(JsonNode tree) {
    Map<String, Integer> seen = new HashMap<>();
    return replace(
        tree,
        text -> {
          Integer first = text.length() < LONG ? null : seen.putIfAbsent(text, seen.size());
          if (first != null) {
            return MARK + first;
          }
          return text.startsWith(MARK) ? MARK + text : text;
        });
  }

  static JsonNode expand(JsonNode tree) {
    List<String> seen = new ArrayList<>();
    return replace(
        tree,
        stored -> {
          String text = stored.startsWith(MARK) ? stored.substring(1) : stored;
          if (stored.startsWith(MARK) && !text.startsWith(MARK)) {
            return seen.get(Integer.parseInt(text));
          }
          if (text.length() >= LONG) {
            seen.add(text);
          }
          return text;
        });
  }

  private static JsonNode replace(JsonNode node, UnaryOperator<String> with) {
    if (node instanceof ObjectNode object) {
      object.properties().forEach(field -> field.setValue(replace(field.getValue(), with)));
    } else if (node instanceof ArrayNode array) {
      for (int index = 0; index < array.size(); index++) {
        array.set(index, replace(array.get(index), with));
      }
    }
    return node.isString() ? StringNode.valueOf(with.apply(node.asString())) : node;
  }
}
