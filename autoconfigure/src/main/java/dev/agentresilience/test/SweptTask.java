package dev.agentresilience.test;

import dev.agentresilience.TaskRun;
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
    agent.run(task, RUN, payload);
    String error = SweepSubject.finishTaskRuns(agent);
    return new Ending<>(agent.await(RUN), error, null);
  }
}
