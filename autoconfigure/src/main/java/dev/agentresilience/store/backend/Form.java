package dev.agentresilience.store.backend;

import java.util.regex.Pattern;

/** The form of a name in a record. Matching a pattern would take a quarter of an effect's time. */
final class Form {
  private static final int ASCII = 128;

  private final boolean[] first;
  private final boolean[] rest;
  private final int longest;
  private final String pattern;

  /** Takes the classes of the first character and of the others, as a pattern writes them. */
  Form(String first, String rest, int longest) {
    this.first = tableOf(first);
    this.rest = tableOf(rest);
    this.longest = longest;
    pattern = first + rest + "{0," + (longest - 1) + "}";
  }

  private static boolean[] tableOf(String characterClass) {
    Pattern one = Pattern.compile(characterClass);
    boolean[] table = new boolean[ASCII];
    for (char each = 0; each < ASCII; each++) {
      table[each] = one.matcher(String.valueOf(each)).matches();
    }
    return table;
  }

  boolean fits(String text) {
    if (text.isEmpty() || text.length() > longest) {
      return false;
    }
    for (int at = 0; at < text.length(); at++) {
      char each = text.charAt(at);
      if (each >= ASCII || !(at == 0 ? first : rest)[each]) {
        return false;
      }
    }
    return true;
  }

  @Override
  public String toString() {
    return pattern;
  }
}
