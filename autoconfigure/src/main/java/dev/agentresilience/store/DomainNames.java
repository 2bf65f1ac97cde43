package dev.agentresilience.store;

/** How the names of domains are compared, and what processes share them by. */
public final class DomainNames {

  private DomainNames() {}

  /**
   * The name's letters and digits in lower case. Two names with the same result are one domain,
   * because an environment variable keeps neither a dash nor the case of a letter.
   */
  public static String canonical(String name) {
    StringBuilder kept = new StringBuilder(name.length());
    // No stream: this runs for every key of every domain, before the JVM has compiled anything.
    for (int at = 0; at < name.length(); ) {
      int character = name.codePointAt(at);
      if (Character.isLetterOrDigit(character)) {
        kept.appendCodePoint(Character.toLowerCase(character));
      }
      at += Character.charCount(character);
    }
    return kept.toString();
  }
}
