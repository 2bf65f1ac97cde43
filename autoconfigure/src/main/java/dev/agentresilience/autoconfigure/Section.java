package dev.agentresilience.autoconfigure;

import static dev.agentresilience.store.DomainNames.canonical;

import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * The properties under one prefix, such as one domain's. A key is known because it is asked for:
 * whatever is left in the end is a mistake.
 */
final class Section {

  /** Kubernetes sets these for every service, and one may be named agent-resilience-something. */
  private static final Pattern SERVICE_LINK =
      Pattern.compile("(.*\\.)?(service\\.(host|port.*)|port(\\.\\d+\\.(tcp|udp|sctp).*)?)");

  private final String prefix;
  private final List<Assignment> assignments;
  private final SettingSources sources;
  private final Set<Mistake> mistakes;
  private final Set<String> keys = new LinkedHashSet<>();
  private final Set<String> groups = new LinkedHashSet<>();
  private final Set<Assignment> used = Collections.newSetFromMap(new IdentityHashMap<>());

  Section(
      String prefix, List<Assignment> assignments, SettingSources sources, Set<Mistake> mistakes) {
    this.prefix = prefix;
    this.assignments = assignments;
    this.sources = sources;
    this.mistakes = mistakes;
  }

  String nameOf(String key) {
    return prefix + "." + key;
  }

  /** The keys asked for so far. */
  Set<String> keys() {
    return keys;
  }

  /** A section of the same environment that reports to the same list. */
  Section child(String key, List<Assignment> content) {
    return new Section(nameOf(key), content, sources, mistakes);
  }

  /** Hands over everything under a key. */
  List<Assignment> group(String key) {
    groups.add(key);
    return take(key, below -> true);
  }

  /** The key's value in the source that wins. */
  @Nullable Assignment single(String key) {
    List<Assignment> found = takeKey(key, below -> below.path().isEmpty());
    return found.isEmpty() ? null : found.get(0);
  }

  /** The key's value or its indexed items, all from the source that wins. */
  List<Assignment> items(String key) {
    List<Assignment> found =
        takeKey(key, below -> String.join(".", below.path()).matches("\\d{0,9}"));
    List<Assignment> items =
        found.stream()
            .filter(item -> item.source() == found.get(0).source())
            .sorted(Comparator.comparingInt(Section::index))
            .toList();
    for (int i = 0; i < items.size(); i++) {
      if (index(items.get(i)) != i) {
        report(
            key,
            "The list's items are not numbered 0, 1, 2 and so on" + at(items.get(i)) + ".",
            "Give the whole list once, in one place: it replaces the list of a lower source.");
        return List.of();
      }
    }
    return items;
  }

  /**
   * The entries of a list, which have keys of their own. The list of the source that wins replaces
   * the others, as in Boot's own binding.
   */
  List<Section> sections(String key) {
    keys.add(key);
    List<Assignment> found = take(key, below -> true);
    int winner = found.stream().mapToInt(Assignment::source).min().orElse(0);
    Map<Integer, List<Assignment>> byIndex = new TreeMap<>();
    for (Assignment part : found) {
      if (part.source() == winner
          && part.path().size() > 1
          && part.path().get(0).matches("\\d{1,9}")) {
        byIndex
            .computeIfAbsent(Integer.valueOf(part.path().get(0)), unused -> new ArrayList<>())
            .add(part.skip(1));
      } else if (part.source() == winner && !part.isEmpty()) {
        report(
            key,
            "It takes a list of entries that have keys" + at(part) + ".",
            "Write each entry as " + nameOf(key) + "[0].<key>, and so on.");
      }
    }
    if (byIndex.keySet().stream().anyMatch(index -> index >= byIndex.size())) {
      report(
          key,
          "The list's entries are not numbered 0, 1, 2 and so on.",
          "Give the whole list once, in one place: it replaces the list of a lower source.");
    }
    return byIndex.entrySet().stream()
        .map(entry -> child(key + "[" + entry.getKey() + "]", entry.getValue()))
        .toList();
  }

  /** The entries of a map by name. Each has its value from the source that wins. */
  Map<String, Assignment> entries(String key) {
    Map<String, Assignment> winners = new LinkedHashMap<>();
    Map<String, String> spellings = new HashMap<>();
    for (Assignment entry :
        takeKey(key, below -> below.fromVariable() || below.path().size() <= 1)) {
      String name = String.join("-", entry.path());
      if (!name.isEmpty()) {
        winners.putIfAbsent(canonical(name), entry);
        spellings.put(canonical(name), name);
      } else if (!entry.isEmpty()) {
        report(
            key,
            "It takes named entries, not one value" + at(entry) + ".",
            "Write each as " + nameOf(key) + ".<name>.");
      }
    }
    Map<String, Assignment> entries = new LinkedHashMap<>();
    winners.forEach((id, entry) -> entries.put(spellings.getOrDefault(id, id), entry));
    return entries;
  }

  /** The value with its placeholders resolved and parsed, or null after reporting why not. */
  <T> @Nullable T parse(String key, Assignment assignment, Syntax<T> syntax, boolean secret) {
    String typed =
        assignment.value() instanceof Collection<?> items
            ? StringUtils.collectionToCommaDelimitedString(items)
            : assignment.value().toString();
    String shown = quote(typed);
    try {
      String text = sources.resolvePlaceholders(typed);
      if (!text.equals(typed)) {
        shown += ", which is " + quote(text) + ",";
      }
      return syntax.parse(text);
    } catch (BadValue bad) {
      report(
          key,
          (secret ? "The value" : shown) + " " + bad.getMessage() + at(assignment) + ".",
          bad.fix());
      return null;
    }
  }

  void report(String key, String cause, String fix) {
    mistakes.add(new Mistake(nameOf(key), cause, fix));
  }

  /**
   * Reports what nobody asked for. Values are left out, since a misspelt key can hold a password.
   *
   * @param elsewhere keys that are not this section's, but may have been meant
   */
  void reportUnknownKeys(Collection<String> elsewhere) {
    for (Assignment assignment : assignments) {
      String typed = String.join(".", assignment.path());
      if (used.contains(assignment)
          || (assignment.fromVariable() && SERVICE_LINK.matcher(typed).matches())) {
        continue;
      }
      List<String> inside = keys.stream().filter(key -> isHeadingOf(assignment, key)).toList();
      if (inside.isEmpty()) {
        mistakes.add(
            new Mistake(
                assignment.name(),
                "There is no such key" + at(assignment) + ".",
                meant(assignment.path(), elsewhere)
                    .map(key -> "Did you mean " + nameOf(key) + "?")
                    .orElse("Remove it. Under " + prefix + " there are: " + headings() + ".")));
      } else if (!assignment.isEmpty()) {
        mistakes.add(
            new Mistake(
                assignment.name(),
                "It is a group of keys and takes no value" + at(assignment) + ".",
                "Set a key under it, such as " + nameOf(inside.get(0)) + "."));
      }
    }
  }

  private Optional<String> meant(List<String> path, Collection<String> elsewhere) {
    String typed = String.join(".", path);
    return Spelling.meant(path.get(0), groups)
        .map(group -> group + typed.substring(path.get(0).length()))
        .or(() -> Spelling.meant(typed, Stream.concat(keys.stream(), elsewhere.stream()).toList()));
  }

  private String headings() {
    return Stream.concat(groups.stream(), keys.stream())
        .map(key -> key.replaceFirst("\\..*", ""))
        .distinct()
        .collect(Collectors.joining(", "));
  }

  private static boolean isHeadingOf(Assignment assignment, String key) {
    for (int dot = key.indexOf('.'); dot >= 0; dot = key.indexOf('.', dot + 1)) {
      Assignment below = assignment.below(key.substring(0, dot));
      if (below != null && below.path().isEmpty()) {
        return true;
      }
    }
    return assignment.path().isEmpty();
  }

  private List<Assignment> takeKey(String key, Predicate<Assignment> fits) {
    keys.add(key);
    List<Assignment> found = take(key, fits);
    found.addAll(sources.lookUp(nameOf(key)));
    found.sort(Comparator.comparingInt(Assignment::source));
    return found;
  }

  private List<Assignment> take(String key, Predicate<Assignment> fits) {
    List<Assignment> found = new ArrayList<>();
    for (Assignment assignment : assignments) {
      Assignment below = assignment.below(key);
      if (below != null && fits.test(below)) {
        used.add(assignment);
        found.add(below);
      }
    }
    return found;
  }

  private static int index(Assignment item) {
    String index = String.join("", item.path());
    return index.isEmpty() ? 0 : Integer.parseInt(index);
  }

  static String quote(String text) {
    return '"' + StringUtils.truncate(text, 200).replaceAll("\\p{Cntrl}", "?") + '"';
  }

  private static String at(Assignment assignment) {
    return assignment.origin().isEmpty() ? "" : " (" + assignment.origin() + ")";
  }
}
