package dev.agentresilience.settings;

import org.springframework.util.StringUtils;

/** A value that its key does not take. It never holds the value, which can be a secret. */
public final class BadValue extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String fix;

  /** The fault continues a sentence whose subject is the value. */
  BadValue(String fault, String fix) {
    super(fault, null, false, false);
    this.fix = fix;
  }

  /** A user's text for a message, on one short line. */
  public static String quote(String text) {
    return '"' + StringUtils.truncate(text, 200).replaceAll("\\p{Cntrl}", "?") + '"';
  }

  /** The same fault, said of the list that holds the item. */
  BadValue inItem(String item) {
    return new BadValue("holds " + quote(item.strip()) + ", which " + getMessage(), fix);
  }

  String fix() {
    return fix;
  }
}
