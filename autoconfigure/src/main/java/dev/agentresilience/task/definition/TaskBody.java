package dev.agentresilience.task.definition;

import dev.agentresilience.task.attempt.RunningAttempt;
import dev.agentresilience.value.StoredValue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What an attempt of a task invokes. An interrupt asks it to end. */
public interface TaskBody {

  /**
   * What a body gets to know of its task run.
   *
   * @param attempt the number of this attempt, from 1
   * @param effectsListed whether every earlier attempt has stored its uses of effects
   * @param output takes the end of what a command has printed
   */
  record Input(
      String task,
      String id,
      @Nullable String scope,
      int attempt,
      @Nullable StoredValue payload,
      boolean effectsListed,
      Consumer<@Nullable String> output) {

    /** Leaves out the payload. */
    @Override
    public String toString() {
      return task;
    }
  }

  /** Gives what a method has returned. */
  @Nullable Object invoke(Input input, RunningAttempt attempt) throws Exception;

  /** Throws {@link IllegalArgumentException} for a payload that this body could not be given. */
  default void checkPayload(StoredValue payload) {}
}
