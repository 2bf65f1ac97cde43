package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** A bean that classifies exceptions. Such beans are asked in order, before the built-in rules. */
@FunctionalInterface
public interface FailureClassifier {

  /** The kind of failure, or null to leave it to the next classifier. */
  @Nullable Failure classify(Throwable thrown);
}
