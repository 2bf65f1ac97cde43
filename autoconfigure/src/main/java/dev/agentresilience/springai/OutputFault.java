package dev.agentresilience.springai;

import org.springframework.util.StringUtils;

/**
 * One thing that is wrong with a structured output. Both parts may quote the model, so each is cut
 * to one short line.
 *
 * @param field a path such as {@code $.items[0].quantity}
 */
record OutputFault(String field, String problem) {
  static final String WHOLE = "$";

  OutputFault {
    field = oneLine(field, 100);
    problem = oneLine(problem, 300);
  }

  private static String oneLine(String text, int most) {
    return StringUtils.truncate(text, most).replaceAll("[\\s\\p{Cntrl}]+", " ");
  }

  @Override
  public String toString() {
    return field + ": " + problem;
  }
}
