package dev.agentresilience.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** A Markdown file of the repository. */
record Page(Path file) {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\\R(.*?)^ *```$");
  private static final Pattern CODE_SPAN = Pattern.compile("`[^`\\n]*`");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!\\w+:)([^)\\s]+)\\)");

  static Page named(String name) {
    return new Page(ROOT.resolve(name));
  }

  String text() {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<String> blocks(String language) {
    return BLOCK
        .matcher(text())
        .results()
        .filter(block -> block.group(1).equals(language))
        .map(block -> block.group(2))
        .toList();
  }

  List<String> relativeLinks() {
    return RELATIVE_LINK
        .matcher(CODE_SPAN.matcher(prose()).replaceAll(""))
        .results()
        .map(link -> link.group(1))
        .toList();
  }

  /** The anchors that GitHub gives the headings. */
  Set<String> anchors() {
    Set<String> anchors = new HashSet<>();
    for (String heading : HEADING.matcher(prose()).results().map(h -> h.group(1)).toList()) {
      String anchor =
          heading.toLowerCase(Locale.ROOT).replaceAll("(?U)[^\\w -]", "").replace(' ', '-');
      String unique = anchor;
      for (int n = 1; !anchors.add(unique); n++) {
        unique = anchor + "-" + n;
      }
    }
    return anchors;
  }

  private String prose() {
    return BLOCK.matcher(text()).replaceAll("");
  }

  @Override
  public String toString() {
    return ROOT.relativize(file).toString().replace('\\', '/');
  }
}
