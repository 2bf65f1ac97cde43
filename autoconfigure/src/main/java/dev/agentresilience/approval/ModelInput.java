package dev.agentresilience.approval;

import org.jspecify.annotations.Nullable;

/**
 * What a model wrote for a call. Only such a call can be made again with other arguments.
 *
 * @param schema the JSON Schema under which the tool was offered
 * @param comparedHash of the arguments that are not ignored; null where the tool ignores none
 * @param follows the id of the approval that the JSON was taken from, in place of the model's own
 */
public record ModelInput(
    String json, String schema, @Nullable String comparedHash, @Nullable String follows) {

  /** Leaves out the arguments. */
  @Override
  public String toString() {
    return "a model's input";
  }
}
