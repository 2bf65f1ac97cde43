package dev.agentresilience.agent;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a conversation needs to know of a model's answer, in any AI library.
 *
 * @param isCutOff whether the token limit stopped it
 */
public record ModelAnswer(List<ToolUse> toolCalls, boolean isCutOff) {

  /** A tool call in it, with its arguments as JSON. */
  public record ToolUse(String tool, @Nullable String input) {}
}
