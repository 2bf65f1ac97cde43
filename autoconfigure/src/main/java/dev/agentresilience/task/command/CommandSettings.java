package dev.agentresilience.task.command;

import java.io.File;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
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

  /** Whether a process would get this text whole, and not with a question mark in it. */
  public static boolean arrivesWhole(String text) {
    return charsetOfProcesses().newEncoder().canEncode(text);
  }

  /**
   * Windows takes Unicode. Elsewhere Java 17 uses its default charset, and later ones the locale's.
   */
  public static Charset charsetOfProcesses() {
    if (File.separatorChar == '\\') {
      return StandardCharsets.UTF_16;
    }
    return Runtime.version().feature() == 17
        ? Charset.defaultCharset()
        : Charset.forName(System.getProperty("sun.jnu.encoding"));
  }

  /** Arguments and variables can hold secrets, so neither is shown. */
  @Override
  public String toString() {
    return "CommandSettings" + arguments.stream().limit(1).toList();
  }
}
