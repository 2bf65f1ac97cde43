package dev.agentresilience;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bean through which a person settles effects whose outcome is unknown. */
public interface Outcomes {

  /** The oldest 1,000. */
  List<UnknownOutcome> unknown();

  /**
   * One page, oldest first.
   *
   * @param scope only this tenant's, or null for all
   * @param after the last entry of the page before, or null for the first page
   * @param limit from 1 to 1,000
   */
  List<UnknownOutcome> unknown(@Nullable String scope, @Nullable UnknownOutcome after, int limit);

  /**
   * Records that the effect happened. Later calls get this result without running. It also supplies
   * a result that was lost, by the id that {@link ResultUnavailableException} gives.
   *
   * @throws IllegalArgumentException if there is no such record, or the result does not fit the
   *     tool
   * @throws IllegalStateException if neither the outcome is unknown nor the result lost, or a call
   *     is working on it
   */
  void markApplied(String id, @Nullable Object result, String by);

  /**
   * Records that the effect did not happen. The next call runs it.
   *
   * @throws IllegalArgumentException if there is no such record
   * @throws IllegalStateException if the outcome is not unknown, or a call is working on it
   */
  void markNotApplied(String id, String by);
}
