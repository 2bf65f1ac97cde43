package dev.agentresilience.agent;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.agent.ModelAnswer.ToolUse;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The tool calls of a model's last answer that have not been made yet. */
final class CallsLeft {
  private final List<ToolUse> calls = new ArrayList<>(0);

  synchronized void replaceWith(List<ToolUse> answers) {
    calls.clear();
    answers.forEach(call -> calls.add(inUsualForm(call.tool(), call.input())));
  }

  synchronized void remove(String tool, String input) {
    calls.remove(inUsualForm(tool, input));
  }

  synchronized List<ToolUse> takeAll() {
    List<ToolUse> all = List.copyOf(calls);
    calls.clear();
    return all;
  }

  /** An AI library gives a tool an empty object where the model wrote nothing. */
  private static ToolUse inUsualForm(String tool, @Nullable String input) {
    return new ToolUse(tool, requireNonNullElse(input, "").isBlank() ? "{}" : input);
  }
}
