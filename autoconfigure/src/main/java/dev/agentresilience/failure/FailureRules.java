package dev.agentresilience.failure;

import dev.agentresilience.FailureClassifier;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Classifies what an attempt threw or returned. */
public interface FailureRules {

  /** The rules that need no optional library. */
  static FailureRules standard(List<FailureClassifier> classifiers, Timekeeper time) {
    return new StandardFailureRules(classifiers, List.of(), List.of(), time);
  }

  /**
   * Asks the application's classifiers, then the built-in rules. Never throws.
   *
   * @param transientExceptions the domain's further classes to retry
   */
  Verdict ofThrown(Throwable thrown, List<Class<? extends Throwable>> transientExceptions);

  /** As {@link #ofThrown}, but null for an exception that no rule knows. */
  @Nullable Verdict ofRecognised(
      Throwable thrown, List<Class<? extends Throwable>> transientExceptions);

  /**
   * Whether the exception may be only the last of a client's several tries, so that a refusal in it
   * does not show that an effect is undone. False where a classifier of the application decides.
   */
  boolean mayHideTries(Throwable thrown);

  /** The HTTP status of the error response that the exception carries, or 0. */
  int statusIn(Throwable thrown);

  /**
   * The failure that a returned response stands for, or null for a success. It is on every call's
   * path, so for a value that is no response it allocates nothing.
   */
  @Nullable Verdict ofReturned(@Nullable Object value);

  /** Closes the body of a returned response that no caller will see. Other values are ignored. */
  void discard(@Nullable Object value);
}
