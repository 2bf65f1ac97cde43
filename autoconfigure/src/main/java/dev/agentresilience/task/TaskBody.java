package dev.agentresilience.task;

import dev.agentresilience.run.TaskAttempt;

/** What an attempt of a task does. An interrupt asks it to end. */
interface TaskBody {

  /** May leave its output in the record, which is the attempt's own copy. */
  void run(TaskRecord run, TaskAttempt attempt) throws Exception;
}
