package dev.agentresilience.autoconfigure;

import dev.agentresilience.task.CommandSettings;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys of a task that is a command. No message shows an argument or a variable's value.
 */
final class CommandReader {
  static final String ENVIRONMENT = "environment";

  private static final String COMMAND = "command";
  private static final String AS_A_LIST =
      "Write the program and each argument as an item of a list: [claude, -p, \"Check the code\"]. For a shell, name one: [sh, -c, \"...\"].";

  private final Section section;
  private final Keys keys;

  CommandReader(Section section) {
    this.section = section;
    keys = new Keys(List.of(section));
  }

  /** Null where the task has no command. */
  @Nullable CommandSettings read() {
    List<String> arguments = arguments();
    CommandSettings command =
        new CommandSettings(
            arguments,
            keys.optional("directory", CommandReader::directory),
            environment(),
            keys.list("permanent-exit-codes", Keys.COMMA, Syntax.count(1, 255)),
            keys.optional("failure-pattern", CommandReader::pattern));
    if (!arguments.isEmpty()) {
      return command;
    }
    if (!command.equals(new CommandSettings(List.of(), null, Map.of(), List.of(), null))) {
      section.report(
          COMMAND,
          "It is not set, but directory, environment, permanent-exit-codes and failure-pattern are only for a command.",
          "Set it, or remove those keys.");
    }
    return null;
  }

  /** Items are taken as they are. One text is split at its commas, as Boot does with any list. */
  private List<String> arguments() {
    List<String> arguments = new ArrayList<>();
    for (Assignment item : section.items(COMMAND)) {
      List<String> words =
          item.path().isEmpty()
              ? section.parse(COMMAND, item, CommandReader::split, true)
              : section.parse(COMMAND, item, text -> List.of(passable(text)), true);
      // A stand-in keeps one mistake from being reported again as a missing command.
      arguments.addAll(words == null ? List.of("?") : words);
    }
    if (!arguments.isEmpty() && (arguments.get(0).isBlank() || arguments.get(0).startsWith("-"))) {
      section.report(COMMAND, "Its first item is not a program.", AS_A_LIST);
    }
    return List.copyOf(arguments);
  }

  private static List<String> split(String text) {
    String bare = passable(text).strip().replaceFirst("^\\[(.*)]$", "$1");
    List<String> words = Arrays.stream(bare.split(",", -1)).map(String::strip).toList();
    if (words.get(0).contains(" ")) {
      throw new BadValue("is a command line, and no shell reads it", AS_A_LIST);
    }
    return bare.isEmpty() ? List.of() : words;
  }

  /** A variable's own name has lost its case and its underscores on the way here. */
  private Map<String, String> environment() {
    Map<String, String> variables = new LinkedHashMap<>();
    section
        .entries(ENVIRONMENT)
        .forEach(
            (typed, entry) -> {
              String key = ENVIRONMENT + "." + typed;
              String name =
                  entry.fromVariable() && typed.equals(String.join("-", entry.path()))
                      ? typed.replace('-', '_').toUpperCase(Locale.ROOT)
                      : typed;
              String value = section.parse(key, entry, CommandReader::passable, true);
              if (name.contains("=") || name.contains("\0")) {
                section.report(key, "That is not the name of a variable.", "Write NAME: value.");
              } else if (value != null) {
                variables.put(name, value);
              }
            });
    return Collections.unmodifiableMap(variables);
  }

  private static String passable(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new BadValue("holds a NUL character, which no process can be given", "Remove it.");
    }
    if (!CommandSettings.arrivesWhole(text)) {
      throw new BadValue(
          "holds a character that this JVM's locale lacks, so the command would get a question mark",
          "Start the application with LANG=C.UTF-8, or remove the character.");
    }
    return text;
  }

  private static Path directory(String text) {
    try {
      return Path.of(text.strip());
    } catch (InvalidPathException malformed) {
      throw new BadValue("is not a path", "Write the directory in which the command starts.");
    }
  }

  private static Pattern pattern(String text) {
    try {
      return Pattern.compile(text, Pattern.MULTILINE);
    } catch (PatternSyntaxException malformed) {
      throw new BadValue(
          "is not a regular expression: " + malformed.getDescription(),
          "Correct it, or put plain text between \\Q and \\E.");
    }
  }
}
