package dev.agentresilience.test;

import dev.agentresilience.Approvals;
import org.jspecify.annotations.Nullable;

/** The task or the block that a sweep runs. */
interface SweepSubject<R extends @Nullable Object> {

  /** The id of each run, so that a key which is made of it is the same in every case. */
  String RUN = "sweep";

  /** Most times that one run is taken up again. */
  int MAX_ROUNDS = 100;

  /**
   * How a run has ended.
   *
   * @param error why it is not done, or null if it is
   */
  record Ending<R extends @Nullable Object>(
      @Nullable R result, @Nullable String error, @Nullable Throwable cause) {}

  /** Its name among the calls. */
  String name();

  /** What a message calls it. */
  String description();

  Ending<R> runToEnd();

  static void grantApprovals(AgentTester agent) {
    Approvals approvals = agent.context().getBean(Approvals.class);
    approvals.pending().forEach(request -> approvals.approve(request.id(), "sweep"));
  }
}
