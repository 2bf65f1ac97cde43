package dev.agentresilience.settings;

import static dev.agentresilience.settings.PropertyMatcher.fullName;
import static dev.agentresilience.settings.PropertyMatcher.idOf;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.settings.PropertyMatcher.Match;
import dev.agentresilience.settings.PropertyMatcher.Property;
import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.NotAbove;
import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.Environment;

/**
 * The parsed value of each key that is set or inherited. A value that is a mistake is reported and
 * counts as not set.
 */
final class SettingValues {
  static final String WHOLE_LIST =
      "Give the whole list once, in one place: it replaces the list of a lower source.";

  /** Above the number of any source, so that what is inherited is weaker than what is set. */
  private static final int INHERITED = 1_000_000;

  /** A null value unsets what the key would inherit. The lowest rank is the strongest. */
  private record Value(String name, @Nullable Object value, int rank, @Nullable Property property) {
    String shown() {
      return BadValue.quote(property == null ? String.valueOf(value) : property.text());
    }
  }

  final Map<String, Class<?>> entries;
  final Set<Mistake> mistakes = new LinkedHashSet<>();
  private final Environment environment;
  private final Map<String, Value> values = new LinkedHashMap<>();
  private final Set<String> refused = new HashSet<>();

  SettingValues(Environment environment) {
    this.environment = environment;
    PropertyMatcher matcher = new PropertyMatcher(environment);
    entries = matcher.entries;
    matcher.matches.forEach(this::parse);
    mistakes.addAll(matcher.mistakes);
  }

  /** The names in a map such as {@code domains}. */
  List<String> namesIn(String map) {
    return PropertyMatcher.namesIn(map, entries.keySet());
  }

  /** For Boot's binder, to which an empty text is an entry that has only defaults. */
  ConfigurationPropertySource toSource() {
    Map<String, Object> source = new LinkedHashMap<>();
    entries.keySet().forEach(entry -> source.put(entry, ""));
    for (Value set : values.values()) {
      if (set.value() != null) {
        source.put(set.name(), set.value());
      }
    }
    return new MapConfigurationPropertySource(source);
  }

  @Nullable Object get(String name) {
    Value set = values.get(idOf(name));
    return set == null ? null : set.value();
  }

  /** Gives a value to a key that has none. */
  void inherit(String name, Object value) {
    if (get(name) == null) {
      put(new Value(name, value, INHERITED, null));
    }
  }

  /** Copies the keys under one prefix to another, as weaker than all that is there. */
  void inheritAll(String from, String to) {
    for (Value set : List.copyOf(values.values())) {
      if (set.name().startsWith(from)) {
        String name = to + set.name().substring(from.length());
        values.putIfAbsent(
            idOf(name), new Value(name, set.value(), set.rank() + 2 * INHERITED, set.property()));
      }
    }
  }

  /** Applies each {@link NotAbove} of a record. */
  void orderPairs(String prefix, Class<?> record) {
    for (DeclaredKey key : DeclaredKey.of(record)) {
      NotAbove rule = key.component().getAnnotation(NotAbove.class);
      if (rule == null) {
        continue;
      }
      String other = key.name().replaceFirst("[^.]*$", rule.value());
      Value low = orDefault(prefix, key);
      Value high = orDefault(prefix, DeclaredKey.named(record, other));
      @SuppressWarnings("unchecked") // The two keys of a pair have one type.
      Comparable<Object> lowValue = (Comparable<Object>) requireNonNull(low.value());
      if (lowValue.compareTo(requireNonNull(high.value())) > 0) {
        if (low.rank() == high.rank() && low.rank() < INHERITED && !rule.cap()) {
          report(
              low.name(),
              "%s is above %s, which is %s.".formatted(low.shown(), other, high.shown()),
              "Lower it, raise " + other + ", or set only one of the two.");
        }
        Object both = low.rank() < high.rank() ? low.value() : high.value();
        put(new Value(low.name(), both, low.rank(), null));
        put(new Value(high.name(), both, high.rank(), null));
      }
    }
  }

  boolean isRefused(String name) {
    return refused.contains(name);
  }

  /** Reports a value that was parsed but does not fit the others. The fault follows the value. */
  void refuse(String name, String fault, String fix) {
    Value set = requireNonNull(values.get(idOf(name)));
    report(name, set.shown() + " " + fault + requireNonNull(set.property()).at() + ".", fix);
  }

  /** A key whose value was refused is not reported again, such as for being missing. */
  void report(String name, String cause, String fix) {
    if (!isRefused(name)) {
      mistakes.add(new Mistake(fullName(name), cause, fix));
    }
  }

  private Value orDefault(String prefix, DeclaredKey key) {
    Value set = values.get(idOf(prefix + key.name()));
    return set != null
        ? set
        : new Value(prefix + key.name(), key.defaultValue(), Integer.MAX_VALUE, null);
  }

  private void put(Value value) {
    values.put(idOf(value.name()), value);
  }

  private void parse(String name, List<Match> matches) {
    DeclaredKey key = matches.get(0).key();
    Property first = matches.get(0).property();
    List<Match> items = matches.stream().sorted(Comparator.comparingInt(Match::index)).toList();
    List<Object> list = new ArrayList<>();
    for (int i = 0; i < (key.isList() ? items.size() : 1); i++) {
      Property property = items.get(i).property();
      String shown = BadValue.quote(property.text());
      try {
        if (Math.max(0, items.get(i).index()) != i) {
          throw new BadValue(
              "is in a list whose items are not numbered 0, 1, 2 and so on", WHOLE_LIST);
        } else if (key.format() == Format.Kind.CONDITION && property.isEmpty()) {
          throw new BadValue(
              "is empty. In YAML an expression without quotes is a comment",
              "Quote it, as in approve-when: \"#cents > 10000\", or set it to false.");
        }
        String text = resolvePlaceholders(property.text());
        shown += text.equals(property.text()) ? "" : ", which is " + BadValue.quote(text) + ",";
        if (key.isList()) {
          list.addAll(
              ValueParser.parseItems(
                  key, text, items.get(i).index() >= 0, item -> spell(key, item)));
        } else if (!ValueParser.isUnset(key, text)) {
          put(new Value(name, spell(key, ValueParser.parse(key, text)), first.source(), first));
        } else if (key.isNullable()) {
          put(new Value(name, null, first.source(), first));
        }
      } catch (BadValue bad) {
        report(
            name,
            (key.isSecret() ? "The value" : shown) + " " + bad.getMessage() + property.at() + ".",
            bad.fix());
        refused.add(name);
        return;
      }
    }
    if (key.isList()) {
      put(new Value(name, ValueParser.withoutRepeats(key, list), first.source(), first));
    }
  }

  /** A reference to a domain is spelt as the domain is. */
  private Object spell(DeclaredKey key, Object value) {
    return key.format() == Format.Kind.DOMAIN
        ? Spelling.domain((String) value, namesIn("domains"))
        : value;
  }

  private String resolvePlaceholders(String text) {
    try {
      return environment.resolveRequiredPlaceholders(text);
    } catch (IllegalArgumentException unresolved) {
      throw new BadValue(
          "has a placeholder that cannot be resolved",
          "Define the property that it names, or give it a default as in ${NAME:default}.");
    }
  }
}
