package dev.agentresilience.approval;

import dev.agentresilience.approval.RecentRequests.Entry;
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
 * @param isDurable whether its run will go on from this call
 * @param model null unless a model has made the call itself
 */
public record ApprovalRequest(
    @Nullable String scope,
    String tool,
    @Nullable String key,
    @Nullable String run,
    String argumentHash,
    Map<String, @Nullable Object> arguments,
    @Nullable String task,
    boolean isDurable,
    @Nullable ModelInput model) {

  /** The same call as it was hashed before a deploy, or with other caches. */
  public ApprovalRequest withKeyAndHash(@Nullable String earlierKey, String earlierHash) {
    return new ApprovalRequest(
        scope, tool, earlierKey, run, earlierHash, arguments, task, isDurable, model);
  }

  /** The run that the decision wakes. */
  @Nullable String waiter() {
    return task != null ? task : run;
  }

  /** The same for the calls that one approval fits. It is stored, so it must never change. */
  String binding() {
    return Digests.id(scope, tool, key, key == null ? run : null, argumentHash);
  }

  /**
   * The same for the calls of which only one may be pending; null where that is all in the binding.
   * It is stored, so it must never change.
   */
  @Nullable String subject() {
    if (key != null) {
      return Digests.id("key", scope, tool, key);
    }
    return comparedHash() == null ? null : Digests.id("call", scope, tool, run, comparedHash());
  }

  /** Where a denial of it would hold. */
  @Nullable String denial() {
    return Denials.idOf(scope, tool, key, run);
  }

  @Nullable String comparedHash() {
    return model == null ? null : model.comparedHash();
  }

  @Nullable String follows() {
    return model == null ? null : model.follows();
  }

  boolean isRewordingOf(Entry other) {
    return other.comparedHash() != null && other.comparedHash().equals(comparedHash());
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
