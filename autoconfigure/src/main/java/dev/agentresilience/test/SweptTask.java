package dev.agentresilience.test;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import org.jspecify.annotations.Nullable;

/** A task in a sweep. */
record SweptTask(AgentTester agent, String task, @Nullable Object payload)
    implements SweepSubject<TaskRun> {

  @Override
  public String name() {
    return task;
  }

  @Override
  public String description() {
    return "the task '" + task + "'";
  }

  @Override
  public Ending<TaskRun> runToEnd() {
    TaskRun run = agent.run(task, RUN, payload);
    for (int i = 0; i < MAX_ROUNDS && run.state() == TaskState.NEEDS_APPROVAL; i++) {
      SweepSubject.grantApprovals(agent);
      run = agent.await(RUN);
    }
    return new Ending<>(
        run,
        run.state() == TaskState.DONE
            ? null
            : "The run is %s after %d attempt(s): %s"
                .formatted(run.state(), run.attempts(), run.lastError()),
        null);
  }
}
