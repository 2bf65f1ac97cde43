package dev.agentresilience.settings;

import static dev.agentresilience.settings.ResilienceSettings.PREFIX;
import static dev.agentresilience.store.DomainNames.canonical;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.spend.Price;
import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.env.RandomValuePropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * Finds the declared key that each property means, and reports those that mean none. Boot's own
 * matching would take {@code CLAUDE_SMALL} for two levels of a map.
 *
 * <p>Names are relative to the prefix, with an entry in brackets: {@code domains[a].preset}.
 */
final class PropertyMatcher {
  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(PREFIX);

  /** Kubernetes sets these for every service, and one may be named agent-resilience-something. */
  private static final Pattern SERVICE_LINK =
      Pattern.compile("(.*\\.)?(service\\.(host|port.*)|port(\\.\\d+\\.(tcp|udp|sctp).*)?)");

  /** A property as it was given. The source with the lowest number wins. */
  record Property(ConfigurationProperty given, int source, boolean isVariable) {
    String text() {
      return given.getValue() instanceof Collection<?> items
          ? StringUtils.collectionToCommaDelimitedString(items)
          : given.getValue().toString();
    }

    /** True for what YAML makes of {@code key:}, {@code key: []} and an empty map. */
    boolean isEmpty() {
      return given.getValue() instanceof Map<?, ?> map ? map.isEmpty() : text().isBlank();
    }

    String at() {
      return given.getOrigin() == null ? "" : " (" + given.getOrigin() + ")";
    }
  }

  /** A property and its key. The index is -1 unless it is one item of a list. */
  record Match(DeclaredKey key, int index, Property property) {}

  /** The properties for each name, all from the source that wins. */
  final Map<String, List<Match>> matches = new LinkedHashMap<>();

  /** The entries that have keys, such as {@code domains[a]}, with the record that each binds to. */
  final Map<String, Class<?>> entries = new TreeMap<>(Comparator.comparing(PropertyMatcher::idOf));

  final Set<Mistake> mistakes = new LinkedHashSet<>();
  private final Map<String, String> namesInFiles = new HashMap<>();
  private final Map<String, String> namesInVariables = new HashMap<>();
  private final Map<String, Integer> winners = new HashMap<>();
  private boolean allNamesSeen;

  PropertyMatcher(Environment environment) {
    // Only after one pass over all sources is it known which entries exist and how each is spelt.
    matchAll(environment, List.of());
    List<String> declared = new ArrayList<>(keyNames(AgentResilienceProperties.class));
    entries.forEach(
        (entry, type) -> keyNames(type).forEach(key -> declared.add(entry + "." + key)));
    Stream.of(matches, entries, winners).forEach(Map::clear);
    mistakes.clear();
    allNamesSeen = true;
    matchAll(environment, declared);
  }

  /** A name as a user writes it. */
  static String fullName(String name) {
    return PREFIX + "." + name.replaceAll("\\[(?!\\d+])(.*?)]", ".$1");
  }

  /** The names of those entries that are directly in a map. */
  static List<String> namesIn(String map, Set<String> entries) {
    String start = map + "[";
    return entries.stream()
        .filter(entry -> entry.startsWith(start) && entry.indexOf("].", start.length()) < 0)
        .map(entry -> entry.substring(start.length(), entry.length() - 1))
        .toList();
  }

  /** What is the same for all spellings of a name. */
  static String idOf(String name) {
    int open = name.indexOf('[');
    int close = name.indexOf(']', open);
    return open < 0 || close < 0
        ? name
        : name.substring(0, open + 1)
            + canonical(name.substring(open, close))
            + " "
            + idOf(name.substring(close + 1));
  }

  /** A source that cannot list its names, such as JNDI, is asked for each declared key. */
  private void matchAll(Environment environment, List<String> declared) {
    int place = 0;
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source.getUnderlyingSource() instanceof RandomValuePropertySource) {
        // Every application has it, and it has none of these names.
        continue;
      }
      boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
      Stream<ConfigurationPropertyName> names =
          source instanceof IterableConfigurationPropertySource listed
              ? listed.stream().filter(ROOT::isAncestorOf)
              : declared.stream()
                  .map(
                      name ->
                          ConfigurationPropertyName.adapt(
                              fullName(name).toLowerCase(Locale.ROOT), '.'));
      for (ConfigurationPropertyName name : names.toList()) {
        ConfigurationProperty given = source.getConfigurationProperty(name);
        if (given != null) {
          List<String> path =
              IntStream.range(ROOT.getNumberOfElements(), name.getNumberOfElements())
                  .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                  .toList();
          match(new Property(given, place, variable), path, AgentResilienceProperties.class, "");
        }
      }
      place++;
    }
  }

  private void match(Property property, List<String> path, Class<?> record, String prefix) {
    DeclaredKey key = find(property, path, record);
    if (key == null) {
      reportUnknown(property, path, record, prefix);
      return;
    }
    String name = prefix + key.name();
    List<String> rest = requireNonNull(below(key.name(), path, property));
    if (key.isMap()) {
      matchEntry(property, rest, key, name);
    } else if (winners.computeIfAbsent(name, first -> property.source()) != property.source()) {
      return;
    } else if (!key.hasKeys()) {
      add(
          name,
          new Match(key, rest.isEmpty() ? -1 : Integer.parseInt(String.join("", rest)), property));
    } else if (rest.size() > 1 && rest.get(0).matches("\\d{1,9}")) {
      enter(
          property,
          rest.subList(1, rest.size()),
          key,
          name + "[" + Integer.valueOf(rest.get(0)) + "]");
    } else if (!property.isEmpty()) {
      report(
          name,
          "It takes a list of entries that have keys" + property.at() + ".",
          "Write each entry as " + fullName(name) + "[0].<key>, and so on.");
    }
  }

  private void matchEntry(Property property, List<String> rest, DeclaredKey key, String map) {
    int length = key.hasKeys() ? lengthOfEntryName(property, rest, key.type()) : rest.size();
    String typed = String.join("-", rest.subList(0, length));
    ConfigurationPropertyName given = property.given().getName();
    if (typed.isEmpty()
        || (key.hasKeys()
            && (canonical(typed).isEmpty()
                || given.isNumericIndex(given.getNumberOfElements() - rest.size())))) {
      if (!property.isEmpty()) {
        // A list is several properties and one mistake, so no origin is named.
        report(
            map,
            "It takes named entries, not a value or a list.",
            "Write each as " + fullName(map) + (key.hasKeys() ? ".<name>.<key>." : ".<name>."));
      }
      return;
    }
    if (property.isVariable() && key.format() == Format.Kind.PROCESS_TEXT) {
      // The variable's own name has lost its case and its underscores on the way here.
      typed = typed.replace('-', '_').toUpperCase(Locale.ROOT);
    }
    String name = map + "[" + spell(idOf(map + "[" + typed + "]"), typed, property) + "]";
    if (key.hasKeys()) {
      enter(property, rest.subList(length, rest.size()), key, name);
    } else if (!matches.containsKey(name)) {
      add(name, new Match(key, -1, property));
    }
  }

  /**
   * An override must not rename an entry, so the weakest file's spelling stays. Among variables the
   * longest does, which has the most dashes.
   */
  private String spell(String id, String typed, Property property) {
    if (!allNamesSeen) {
      (property.isVariable() ? namesInVariables : namesInFiles)
          .merge(id, typed, (a, b) -> property.isVariable() && a.length() >= b.length() ? a : b);
    }
    return namesInFiles.getOrDefault(id, namesInVariables.getOrDefault(id, typed));
  }

  private void enter(Property property, List<String> path, DeclaredKey key, String entry) {
    entries.put(entry, key.type());
    match(property, path, key.type(), entry + ".");
  }

  private void add(String name, Match match) {
    matches.computeIfAbsent(name, first -> new ArrayList<>()).add(match);
  }

  /**
   * In a variable, an entry's name ends before the first key, or before what is most like one. So
   * does the name of a model anywhere, since it can hold dots.
   */
  private static int lengthOfEntryName(Property property, List<String> path, Class<?> record) {
    int size = path.size();
    if ((!property.isVariable() && record != Price.class) || size <= 1) {
      return Math.min(size, 1);
    }
    for (int length = 1; length < size; length++) {
      if (find(property, path.subList(length, size), record) != null) {
        return length;
      }
    }
    return property.isEmpty()
        ? size
        : IntStream.range(1, size)
            .boxed()
            .min(
                Comparator.comparingDouble(
                    length ->
                        Spelling.shareMisspelt(
                            String.join("", path.subList(length, size)), keyNames(record))))
            .orElseThrow();
  }

  private static @Nullable DeclaredKey find(Property property, List<String> path, Class<?> record) {
    for (DeclaredKey key : DeclaredKey.of(record)) {
      List<String> rest = below(key.name(), path, property);
      if (rest != null
          && (rest.isEmpty()
              || key.hasKeys()
              || (key.isList() && String.join(".", rest).matches("\\d{1,9}"))
              || (key.isMap() && (property.isVariable() || rest.size() == 1)))) {
        return key;
      }
    }
    return null;
  }

  /** What follows a key in a path. In a variable, an underscore stands for a dot or for a dash. */
  private static @Nullable List<String> below(String key, List<String> path, Property property) {
    String dot = property.isVariable() ? "" : ".";
    String wanted = key.replace("-", "").replace(".", dot) + dot;
    String typed = "";
    for (int i = 0; i < path.size() && wanted.startsWith(typed); i++) {
      typed += canonical(path.get(i)) + dot;
      if (typed.equals(wanted)) {
        return path.subList(i + 1, path.size());
      }
    }
    return null;
  }

  /** The value is left out, since a misspelt key can hold a password. */
  private void reportUnknown(Property property, List<String> path, Class<?> record, String prefix) {
    if (prefix.isEmpty() && canonical(path.get(0)).equals("defaults")) {
      reportUnknown(property, path.subList(1, path.size()), DomainProperties.class, "defaults.");
      return;
    }
    String typed = String.join(".", path);
    List<String> keys = keyNames(record);
    String where = PREFIX;
    ConfigurationPropertyName given = property.given().getName();
    for (int i = ROOT.getNumberOfElements(); i < given.getNumberOfElements(); i++) {
      where +=
          (given.isNumericIndex(i) ? "[%s]" : ".%s").formatted(given.getElement(i, Form.ORIGINAL));
    }
    Optional<String> inside =
        keys.stream().filter(key -> isHeadingOf(key, path, property)).findFirst();
    if (inside.isPresent() && !property.isEmpty()) {
      mistakes.add(
          new Mistake(
              where,
              "It is a group of keys and takes no value" + property.at() + ".",
              "Set a key under it, such as " + fullName(prefix + inside.get()) + "."));
    } else if (inside.isEmpty()
        && !(property.isVariable() && SERVICE_LINK.matcher(typed).matches())) {
      List<String> maps =
          DeclaredKey.of(record).stream()
              .filter(key -> key.isMap() && key.hasKeys())
              .map(DeclaredKey::name)
              .toList();
      List<String> headings =
          keys.stream().map(key -> key.replaceFirst("\\..*", "")).distinct().toList();
      String fix =
          Spelling.meant(path.get(0), maps)
              .map(map -> map + typed.substring(path.get(0).length()))
              .or(() -> Spelling.meant(typed, keys))
              .map(key -> "Did you mean " + fullName(prefix + key) + "?")
              .orElse(
                  "Remove it. Under %s there are: %s."
                      .formatted(
                          fullName(prefix).replaceFirst("\\.$", ""), String.join(", ", headings)));
      mistakes.add(new Mistake(where, "There is no such key" + property.at() + ".", fix));
    }
  }

  private static boolean isHeadingOf(String key, List<String> path, Property property) {
    return path.isEmpty()
        || IntStream.range(0, key.length())
            .anyMatch(
                i ->
                    key.charAt(i) == '.'
                        && List.of().equals(below(key.substring(0, i), path, property)));
  }

  private static List<String> keyNames(Class<?> record) {
    return DeclaredKey.of(record).stream().map(DeclaredKey::name).toList();
  }

  private void report(String name, String cause, String fix) {
    mistakes.add(new Mistake(fullName(name), cause, fix));
  }
}
