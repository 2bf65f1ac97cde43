package dev.agentresilience.value;

import java.util.List;
import java.util.Map;

/**
 * A value in the form that is stored. The JSON must be kept as text, since parsing and rewriting it
 * can change a number's digits.
 *
 * @param json plain JSON, fit to be shown and to be handed to another program
 * @param tags what neither the JSON nor the declared type says, such as that a 42 was a {@code
 *     Long}. Each tag lists the values that have it, by their position among all the JSON's values.
 */
public record StoredValue(String json, Map<String, List<Integer>> tags) {

  public static StoredValue untagged(String json) {
    return new StoredValue(json, Map.of());
  }

  /** Leaves out the value, which does not belong in a log. */
  @Override
  public String toString() {
    return "StoredValue[" + json.length() + " characters]";
  }
}
