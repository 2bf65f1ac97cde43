package dev.agentresilience.task;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a task that is a command.
 *
 * @param arguments the program, then its arguments
 * @param environment added to the application's own
 */
public record CommandSettings(
    List<String> arguments,
    @Nullable Path directory,
    Map<String, String> environment,
    List<Integer> permanentExitCodes,
    @Nullable Pattern failurePattern) {

  /** Arguments and variables can hold secrets, so neither is shown. */
  @Override
  public String toString() {
    return "CommandSettings" + arguments.stream().limit(1).toList();
  }
}
