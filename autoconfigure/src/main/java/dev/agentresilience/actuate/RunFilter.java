package dev.agentresilience.actuate;

import dev.agentresilience.TaskState;
import dev.agentresilience.task.definition.TaskDefinition;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The runs that an operator asks for. A part that is null leaves none out. */
record RunFilter(
    @Nullable String id, @Nullable String task, @Nullable String scope, @Nullable String state) {
  RunFilter {
    if (state != null
        && !Set.of(RunRow.DENIED, RunRow.NO_TASK).contains(state)
        && Stream.of(TaskState.values()).map(TaskState::name).noneMatch(state::equals)) {
      throw new IllegalArgumentException("There is no such state");
    }
  }

  /** Those that a matching task run can have. */
  Set<TaskState> taskStates() {
    if (state == null) {
      return EnumSet.allOf(TaskState.class);
    }
    return switch (state) {
      case RunRow.NO_TASK -> Set.of();
      case RunRow.DENIED -> Set.of(TaskState.DEAD);
      default -> Set.of(TaskState.valueOf(state));
    };
  }

  boolean takesRunsOfNoTask() {
    return task == null && (state == null || state.equals(RunRow.NO_TASK));
  }

  boolean matches(RunRow run) {
    return (scope == null || scope.equals(run.scope()))
        && (state == null || state.equals(run.state()))
        && (task == null
            || (run.task() != null
                && TaskDefinition.keyOf(task).equals(TaskDefinition.keyOf(run.task()))));
  }
}
