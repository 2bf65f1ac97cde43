package dev.agentresilience.task.definition;

import dev.agentresilience.TaskRun.Diagnosis;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Guesses why a task run became a dead letter. It is asked after the alert has been raised. */
@FunctionalInterface
public interface Diagnostician {

  /**
   * Must not block: it is called on one of the store's threads. A guess that fails or never comes
   * leaves the dead letter as it is. Each of its two texts is stored up to 1,000 characters.
   *
   * @param errors of the first and the latest attempts, ten at most, oldest first, and redacted
   * @param output the end of a command's output, redacted; null for a method
   */
  CompletionStage<Diagnosis> diagnose(String task, List<String> errors, @Nullable String output);
}
