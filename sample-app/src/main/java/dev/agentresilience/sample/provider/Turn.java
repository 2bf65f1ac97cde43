package dev.agentresilience.sample.provider;

import java.util.List;

/** What the model says next: tool calls, or else its answer. */
record Turn(List<ToolUse> toolUses, String text) {

  /** A stream sends one word at a time. */
  List<String> words() {
    return text.isEmpty() ? List.of() : List.of(text.split("(?<= )", -1));
  }

  long tokens() {
    return text.length() / 4 + 20L * toolUses.size();
  }
}
