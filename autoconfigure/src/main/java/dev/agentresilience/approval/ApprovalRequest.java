package dev.agentresilience.approval;

import dev.agentresilience.store.Digests;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A call that needs approval.
 *
 * @param key the effect's own key, which stands in for the run; null where the tool has none
 * @param arguments what the person is shown, as JSON's values
 * @param task the address of the task run, which may have opened the call's run inside its own
 */
public record ApprovalRequest(
    @Nullable String scope,
    String tool,
    @Nullable String key,
    @Nullable String run,
    String argumentHash,
    Map<String, @Nullable Object> arguments,
    @Nullable String task) {

  /** A call outside any task. */
  public ApprovalRequest(
      @Nullable String scope,
      String tool,
      @Nullable String key,
      @Nullable String run,
      String argumentHash,
      Map<String, @Nullable Object> arguments) {
    this(scope, tool, key, run, argumentHash, arguments, null);
  }

  /** The same call as it was hashed before a deploy, or with other caches. */
  public ApprovalRequest withKeyAndHash(@Nullable String earlierKey, String earlierHash) {
    return new ApprovalRequest(scope, tool, earlierKey, run, earlierHash, arguments, task);
  }

  /** The run that the decision wakes. */
  @Nullable String waiter() {
    return task != null ? task : run;
  }

  /** The same for the calls that one approval fits. It is stored, so it must never change. */
  String binding() {
    return Digests.id(scope, tool, key, key == null ? run : null, argumentHash);
  }

  /** Adds and returns the first binding that no identical call of a task's attempt has taken. */
  String takeBinding(Set<String> taken) {
    String first = binding();
    String next = first;
    for (int earlier = 1; !taken.add(next); earlier++) {
      next = Digests.id(first, Integer.toString(earlier));
    }
    return next;
  }

  /** Leaves out the arguments. */
  @Override
  public String toString() {
    return binding();
  }
}
