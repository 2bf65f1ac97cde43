package dev.agentresilience.actuate;

import dev.agentresilience.TaskRun;
import dev.agentresilience.journal.StoredRuns;
import dev.agentresilience.task.TaskSearch;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A durable run in the console's list.
 *
 * @param state a {@code TaskState}, or one of the two below
 * @param pausedDomains those that a waiting run has met
 */
record RunRow(
    String id,
    @Nullable String scope,
    @Nullable String task,
    String state,
    Instant startedAt,
    @Nullable String lastError,
    List<String> pausedDomains) {
  /** Of a dead letter that has only met a person's decision. */
  static final String DENIED = "DENIED";

  /** Only the code that has opened such a run knows whether it has ended. */
  static final String NO_TASK = "NO_TASK";

  static RunRow of(TaskSearch.Found found) {
    TaskRun run = found.run();
    return new RunRow(
        run.id(),
        run.scope(),
        run.task(),
        found.denied() ? DENIED : run.state().name(),
        run.submittedAt(),
        run.lastError(),
        found.pausedDomains());
  }

  static RunRow of(StoredRuns.Opened run) {
    return new RunRow(run.id(), run.scope(), null, NO_TASK, run.startedAt(), null, List.of());
  }
}
