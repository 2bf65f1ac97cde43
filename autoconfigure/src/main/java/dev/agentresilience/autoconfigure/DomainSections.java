package dev.agentresilience.autoconfigure;

import static dev.agentresilience.store.DomainNames.canonical;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts what is under {@code domains}, or a map like it, by name, however each source spells it.
 */
final class DomainSections {

  private final Set<String> keys;

  /** Each domain's name as it is shown, by its canonical name. */
  private final Map<String, String> names = new TreeMap<>();

  private final Map<String, Section> sections = new LinkedHashMap<>();

  /** Only the keys that a domain takes can tell where its name ends in a variable. */
  DomainSections(Section root, String map, Set<String> keys) {
    this.keys = keys;
    Map<String, List<Assignment>> content = new HashMap<>();
    Map<String, String> namesInFiles = new HashMap<>();
    for (Assignment assignment : root.group(map)) {
      int length = nameLength(assignment);
      String name = String.join("-", assignment.path().subList(0, length));
      String id = canonical(name);
      if (!id.isEmpty() && !assignment.name().contains("." + map + "[")) {
        content.computeIfAbsent(id, unused -> new ArrayList<>()).add(assignment.skip(length));
        names.merge(id, name, (a, b) -> a.length() >= b.length() ? a : b);
        if (!assignment.fromVariable()) {
          // An override must not rename a domain, so the weakest source's spelling stays.
          namesInFiles.put(id, name);
        }
      } else if (!assignment.isEmpty()) {
        root.report(
            map,
            "It maps names to settings, so it takes neither a value nor a list.",
            "Write each key as " + root.nameOf(map + ".<name>.<key>") + ".");
      }
    }
    names.putAll(namesInFiles);
    names.forEach(
        (id, name) ->
            sections.put(name, root.child(map + "." + name, requireNonNull(content.get(id)))));
  }

  Map<String, Section> byName() {
    return sections;
  }

  /** The name under which a domain is shown, or null if it is not configured. */
  @Nullable String nameOf(String typed) {
    return names.get(canonical(typed));
  }

  /**
   * How many elements are the domain's name. In a variable it is all those before the first key, or
   * before what is most like one.
   */
  private int nameLength(Assignment assignment) {
    int size = assignment.path().size();
    if (!assignment.fromVariable() || size <= 1) {
      return Math.min(size, 1);
    }
    for (int length = 1; length < size; length++) {
      if (isKey(assignment.skip(length))) {
        return length;
      }
    }
    if (assignment.isEmpty()) {
      return size;
    }
    return IntStream.range(1, size)
        .boxed()
        .min(Comparator.comparingDouble(length -> shareMisspelt(assignment.skip(length))))
        .orElseThrow();
  }

  private boolean isKey(Assignment rest) {
    for (String key : keys) {
      Assignment below = rest.below(key);
      if (below != null
          && (key.equals(DomainKeys.INNER_LAYERS)
              || key.equals(CommandReader.ENVIRONMENT)
              || String.join("", below.path()).matches("\\d*"))) {
        return true;
      }
    }
    return false;
  }

  private double shareMisspelt(Assignment rest) {
    String typed = String.join("", rest.path());
    return keys.stream()
        .mapToDouble(key -> Spelling.distance(typed, key) / (double) key.length())
        .min()
        .orElseThrow();
  }
}
