package dev.agentresilience.store;

import org.springframework.util.StringUtils;

/** The rule for a person's name that is stored with a decision. */
public final class OperatorNames {
  private static final int LONGEST_NAME = 256;

  private OperatorNames() {}

  public static void checkName(String by) {
    if (!StringUtils.hasText(by) || by.length() > LONGEST_NAME) {
      throw new IllegalArgumentException("Say who decided, in 1 to 256 characters");
    }
  }
}
