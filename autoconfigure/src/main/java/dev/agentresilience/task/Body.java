package dev.agentresilience.task;

/** What an attempt of a task does. An interrupt asks it to end. */
interface Body {

  /** May leave its output in the record, which is the attempt's own copy. */
  void run(TaskRecord run) throws Exception;
}
