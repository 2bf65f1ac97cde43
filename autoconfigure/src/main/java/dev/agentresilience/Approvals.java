package dev.agentresilience;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The bean through which a person decides on calls that need approval. Its methods block. */
public interface Approvals {
  /** The oldest 1,000. */
  List<Approval> pending();

  /**
   * One page, oldest first.
   *
   * @param scope only this tenant's, or null for all
   * @param after the last entry of the page before, or null for the first page
   * @param limit from 1 to 1,000
   */
  List<Approval> pending(@Nullable String scope, @Nullable Approval after, int limit);

  /** A request in any state. It is kept for 30 days after its time has run out. */
  Optional<Approval> find(String id);

  /**
   * Lets the call pass once, and wakes the task that waits for it.
   *
   * @param by who decides, in 1 to 256 characters
   * @throws IllegalArgumentException if there is no such request
   * @throws IllegalStateException if it has been decided, or has expired
   */
  void approve(String id, String by);

  /**
   * Approves a call that a model made, with some arguments changed. The model is told of them.
   *
   * @param edits the new values, under the names in {@link Approval#arguments()}
   * @throws IllegalArgumentException also if no model made the call, or an edit names no argument,
   *     does not fit its type or changes the key. The request then stays pending
   */
  void approve(String id, String by, Map<String, Object> edits);

  /**
   * Has the call rejected with {@link RejectionReason#DENIED} for {@code approval.valid-for}. For
   * as long, every other call with that tool and key needs approval.
   *
   * @param by who decides, in 1 to 256 characters
   * @throws IllegalArgumentException if there is no such request
   * @throws IllegalStateException if it has been decided, or has expired
   */
  void deny(String id, String by);

  /**
   * Denies the call, and tells the model why.
   *
   * @param note at most 2,000 characters
   */
  void deny(String id, String by, String note);
}
