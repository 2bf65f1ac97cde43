package dev.agentresilience.approval;

import java.util.concurrent.CompletionStage;

/**
 * Wakes the runs that wait for a request. What it is to be told is stored with the decision, and
 * any process tells it, also after a restart, until it has answered true. So it may be told twice.
 */
@FunctionalInterface
public interface DecisionListener {
  /** How the wait has ended. */
  enum Decision {
    APPROVED,
    DENIED,
    /** Nobody decided in time. The same call would now ask anew. */
    EXPIRED,

    /** It has given way to another request. The same call would now ask anew. */
    WITHDRAWN
  }

  /**
   * Must not block: it is called on one of the store's threads.
   *
   * @param runId a run in which a call got this request's id; it need not be a task's
   * @return true once nothing more is to be done for the run. False, or a failure, has it told
   *     again within seconds: the answer for a run that is still running, and may yet park
   */
  CompletionStage<Boolean> decided(String runId, String approvalId, Decision decision);
}
