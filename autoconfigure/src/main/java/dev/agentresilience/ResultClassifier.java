package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/**
 * A bean that finds failures among the values that tools return. Such beans are asked in order,
 * before the built-in rules. A failure is retried or given to a fallback, is never stored as a
 * success, and is returned as it is when nothing better comes.
 */
@FunctionalInterface
public interface ResultClassifier {

  /**
   * The failure that the result stands for, or null for a success or a result of another kind. If
   * this throws, the result counts as a permanent failure that may have had its effect.
   */
  @Nullable Failure classify(Object result);
}
