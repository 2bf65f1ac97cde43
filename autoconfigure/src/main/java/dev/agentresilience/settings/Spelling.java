package dev.agentresilience.settings;

import static dev.agentresilience.store.DomainNames.canonical;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds what a misspelt name was meant to be. */
final class Spelling {

  private Spelling() {}

  /** The name that is a few slips away, else one that ends in the same way. */
  static Optional<String> meant(String typed, Collection<String> names) {
    return names.stream()
        .min(Comparator.comparingInt(name -> distance(typed, name)))
        .filter(name -> distance(typed, name) <= Math.max(2, canonical(name).length() / 3))
        .or(() -> endingIn(typed, names))
        .or(() -> endingIn(typed.substring(typed.lastIndexOf('.') + 1), names));
  }

  static String domain(String typed, Collection<String> domains) {
    return domain(
        typed,
        domains,
        "Add it under " + PropertyMatcher.fullName("domains") + ", or remove it here.");
  }

  /** The domain that has this name in any spelling. Throws {@link BadValue} if none has. */
  static String domain(String typed, Collection<String> domains, String fix) {
    for (String name : domains) {
      if (canonical(name).equals(canonical(typed))) {
        return name;
      }
    }
    throw new BadValue(
        "is not a configured domain",
        meant(typed, domains).map(name -> "Did you mean " + name + "?").orElse(fix));
  }

  /** The share of the nearest name that is misspelt. */
  static double shareMisspelt(String typed, Collection<String> names) {
    return names.stream()
        .mapToDouble(name -> distance(typed, name) / (double) name.length())
        .min()
        .orElseThrow();
  }

  /** Levenshtein's distance, over letters and digits. */
  private static int distance(String typed, String name) {
    String from = canonical(typed);
    String to = canonical(name);
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
      }
    }
    return row[to.length()];
  }

  private static Optional<String> endingIn(String end, Collection<String> names) {
    return names.stream().filter(name -> canonical(name).endsWith(canonical(end))).findFirst();
  }
}
