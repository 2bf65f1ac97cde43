package dev.agentresilience.test.harness;

import dev.agentresilience.Effect;
import org.jspecify.annotations.Nullable;

/**
 * A call of a tool or model that came as far as its body, or the code of a step or a task.
 *
 * @param occurrence counts the calls with this kind and name, from 1
 * @param key the id of the effect's record, or null where there is no effect
 */
public record GuardedCall(
    String name,
    int occurrence,
    Effect effect,
    @Nullable String key,
    boolean hasReconcile,
    Kind kind) {

  /** What was called. */
  public enum Kind {
    /** A tool or a model. */
    GUARDED,
    STEP,
    /** One attempt of a task, or of a block in a durable run. */
    TASK;

    /** Whether such code can have this fault. Only what is guarded has a connection to lose. */
    public boolean canHave(FaultKind fault) {
      return switch (fault) {
        case FAILURE, CRASH_BEFORE, CRASH_AFTER -> true;
        case CRASH_AFTER_RECORD -> this != TASK;
        case THROTTLE, OUTAGE, LOST_REPLY, TIMEOUT -> this == GUARDED;
      };
    }
  }
}
