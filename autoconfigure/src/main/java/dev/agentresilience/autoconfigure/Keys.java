package dev.agentresilience.autoconfigure;

import static dev.agentresilience.store.DomainNames.canonical;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads keys from sections that stand in for one another, the strongest first. A value that is a
 * mistake is reported and passed over.
 */
final class Keys {

  /** YAML turns a bare {@code off} into {@code false}. */
  private static final Pattern OFF = Pattern.compile("(?i)\\s*(off|false)?\\s*");

  static final Pattern COMMA = Pattern.compile(",");

  private static final Comparator<Found<?>> STRONGEST_FIRST =
      Comparator.<Found<?>>comparingInt(Found::section).thenComparingInt(Found::source);

  /** Each domain has the same few defaults, and parsing them anew showed in the time to start. */
  private static final Map<String, Object> STANDARDS = new ConcurrentHashMap<>();

  private final List<Section> sections;

  Keys(List<Section> sections) {
    this.sections = sections;
  }

  /** A key that always has a value. Left empty, it counts as not set. */
  <T> T get(String key, Syntax<T> syntax, String standard) {
    return find(key, syntax, standard).value();
  }

  /** A key whose default is not a constant. */
  <T> T getOr(String key, Syntax<T> syntax, T standard) {
    Found<T> found = first(key, syntax);
    return found == null ? standard : found.value();
  }

  /** A key that is unset by default, and that an empty value or {@code off} unsets again. */
  <T> @Nullable T optional(String key, Syntax<T> syntax) {
    return nullable(key, unless(OFF.asMatchPredicate(), syntax), false);
  }

  @Nullable String text(String key) {
    return nullable(key, unless(String::isBlank, Syntax.text()), false);
  }

  /** Text that is taken as it is, and that no message shows. */
  @Nullable String secret(String key) {
    return nullable(key, unless(String::isEmpty, text -> text), true);
  }

  /** A list, given by index or as one text. The strongest one replaces the others. */
  <T> List<T> list(String key, Pattern separator, Syntax<T> syntax) {
    for (Section section : sections) {
      List<Assignment> items = section.items(key);
      List<T> values = new ArrayList<>();
      boolean usable = !items.isEmpty();
      for (int i = 0; usable && i < items.size(); i++) {
        List<T> parsed =
            section.parse(key, items.get(i), text -> split(text, separator, syntax), false);
        usable = parsed != null;
        if (parsed != null) {
          values.addAll(parsed);
        }
      }
      if (usable) {
        return values.stream().distinct().toList();
      }
    }
    return List.of();
  }

  /** A map, merged entry by entry. */
  <T> Map<String, T> map(String key, Syntax<T> syntax) {
    Map<String, T> values = new LinkedHashMap<>();
    Set<String> taken = new HashSet<>();
    for (Section section : sections) {
      section
          .entries(key)
          .forEach(
              (name, entry) -> {
                Optional<T> value =
                    section.parse(key + "." + name, entry, unless(String::isBlank, syntax), false);
                if (value != null && value.isPresent() && taken.add(canonical(name))) {
                  values.put(name, value.get());
                }
              });
    }
    return Collections.unmodifiableMap(values);
  }

  /** Two values, of which the first is not above the second. */
  record Bounds<T>(T low, T high) {}

  /**
   * As {@link #bounds}, for a second key that caps the first, so that nothing is a contradiction.
   */
  <T extends Comparable<T>> Bounds<T> capped(
      String lowKey, String lowStandard, String highKey, String highStandard, Syntax<T> syntax) {
    return reconcile(find(lowKey, syntax, lowStandard), find(highKey, syntax, highStandard));
  }

  /**
   * Two keys of which the first may not be above the second. The weaker one gives way, so setting
   * one key is always enough; only a contradiction within one section of one source is a mistake.
   */
  <T extends Comparable<T>> Bounds<T> bounds(
      String lowKey, String lowStandard, String highKey, String highStandard, Syntax<T> syntax) {
    Found<T> low = find(lowKey, syntax, lowStandard);
    Found<T> high = find(highKey, syntax, highStandard);
    if (low.value().compareTo(high.value()) > 0 && STRONGEST_FIRST.compare(low, high) == 0) {
      sections
          .get(low.section())
          .report(
              lowKey,
              "%s is above %s, which is %s.".formatted(low.shown(), highKey, high.shown()),
              "Lower it, raise " + highKey + ", or set only one of the two.");
    }
    return reconcile(low, high);
  }

  private static <T extends Comparable<T>> Bounds<T> reconcile(Found<T> low, Found<T> high) {
    if (low.value().compareTo(high.value()) <= 0) {
      return new Bounds<>(low.value(), high.value());
    }
    T both = STRONGEST_FIRST.compare(low, high) < 0 ? low.value() : high.value();
    return new Bounds<>(both, both);
  }

  private record Found<T>(T value, String shown, int section, int source) {}

  private <T> Found<T> find(String key, Syntax<T> syntax, String standard) {
    Found<T> found = first(key, syntax);
    return found != null
        ? found
        : new Found<>(parsedStandard(key, syntax, standard), standard, sections.size(), 0);
  }

  @SuppressWarnings("unchecked") // A key and its default's text decide the type.
  private static <T> T parsedStandard(String key, Syntax<T> syntax, String standard) {
    return (T) STANDARDS.computeIfAbsent(key + "=" + standard, unseen -> syntax.parse(standard));
  }

  private <T> @Nullable Found<T> first(String key, Syntax<T> syntax) {
    for (int i = 0; i < sections.size(); i++) {
      Assignment assignment = sections.get(i).single(key);
      if (assignment != null) {
        Optional<T> value =
            sections.get(i).parse(key, assignment, unless(String::isBlank, syntax), false);
        if (value != null && value.isPresent()) {
          String shown = Section.quote(assignment.value().toString());
          return new Found<>(value.get(), shown, i, assignment.source());
        }
      }
    }
    return null;
  }

  private <T> @Nullable T nullable(String key, Syntax<Optional<T>> syntax, boolean secret) {
    for (Section section : sections) {
      Assignment assignment = section.single(key);
      Optional<T> value =
          assignment == null ? null : section.parse(key, assignment, syntax, secret);
      if (value != null) {
        return value.orElse(null);
      }
    }
    return null;
  }

  private static <T> Syntax<Optional<T>> unless(Predicate<String> absent, Syntax<T> syntax) {
    return text -> absent.test(text) ? Optional.empty() : Optional.of(syntax.parse(text));
  }

  private static <T> List<T> split(String text, Pattern separator, Syntax<T> syntax) {
    // Outside YAML, the brackets of a list that was copied from it arrive as text.
    String bare = text.strip().replaceFirst("^\\[(.*)]$", "$1");
    List<String> items = separator.splitAsStream(bare).filter(item -> !item.isBlank()).toList();
    List<T> values = new ArrayList<>();
    for (String item : items) {
      try {
        values.add(syntax.parse(item));
      } catch (BadValue bad) {
        throw items.size() == 1
            ? bad
            : new BadValue(
                "holds " + Section.quote(item.strip()) + ", which " + bad.getMessage(), bad.fix());
      }
    }
    return values;
  }
}
