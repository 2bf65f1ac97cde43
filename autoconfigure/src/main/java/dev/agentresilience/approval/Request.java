package dev.agentresilience.approval;

import dev.agentresilience.store.Digests;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A call that needs approval.
 *
 * @param key the effect's own key, which stands in for the run; null where the tool has none
 * @param arguments what the person is shown, as JSON's values
 * @param task the id of the task's run, which may have opened the call's run inside its own
 */
public record Request(
    @Nullable String scope,
    String tool,
    @Nullable String key,
    @Nullable String run,
    String argumentHash,
    Map<String, @Nullable Object> arguments,
    @Nullable String task) {

  /** A call outside any task. */
  public Request(
      @Nullable String scope,
      String tool,
      @Nullable String key,
      @Nullable String run,
      String argumentHash,
      Map<String, @Nullable Object> arguments) {
    this(scope, tool, key, run, argumentHash, arguments, null);
  }

  /** The run that the decision wakes. */
  @Nullable String waiter() {
    return task != null ? task : run;
  }

  /** The same for the calls that one approval fits. It is stored, so it must never change. */
  String binding() {
    return Digests.id(scope, tool, key, key == null ? run : null, argumentHash);
  }

  /** The binding of a call that so many identical ones have gone before, in a task's attempt. */
  String bindingAfter(int earlier) {
    return earlier == 0 ? binding() : Digests.id(binding(), Integer.toString(earlier));
  }

  /** Leaves out the arguments. */
  @Override
  public String toString() {
    return binding();
  }
}
