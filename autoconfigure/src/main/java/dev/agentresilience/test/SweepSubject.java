package dev.agentresilience.test;

import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import java.util.Comparator;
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

  /**
   * Takes each task run that has begun to its end, since a fault may have hit one that the subject
   * has submitted. It returns why one is not done, or null.
   */
  static @Nullable String finishTaskRuns(AgentTester agent) {
    TaskRun open = firstBegunAndNotDone(agent);
    for (int i = 0; i < MAX_ROUNDS && open != null && open.state() != TaskState.DEAD; i++) {
      grantApprovals(agent);
      agent.await(open.id());
      open = firstBegunAndNotDone(agent);
    }
    return open == null
        ? null
        : "The run of '%s' is %s after %d attempt(s): %s"
            .formatted(open.task(), open.state(), open.attempts(), open.lastError());
  }

  /** A dead one comes last, so that the others still end. */
  private static @Nullable TaskRun firstBegunAndNotDone(AgentTester agent) {
    return agent.process().taskRuns().stream()
        .filter(
            run ->
                switch (run.state()) {
                  case WAITING -> run.attempts() > 0;
                  case RUNNING, NEEDS_APPROVAL, DEAD -> true;
                  case DONE, CANCELLED, UNDONE -> false;
                })
        .min(Comparator.comparing(run -> run.state() == TaskState.DEAD))
        .orElse(null);
  }

  static void grantApprovals(AgentTester agent) {
    Approvals approvals = agent.context().getBean(Approvals.class);
    approvals.pending().forEach(request -> approvals.approve(request.id(), "sweep"));
  }
}
