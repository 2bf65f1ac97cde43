package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.call.metrics.AttemptResult;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.LazyResults;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.FailureTree;
import dev.agentresilience.failure.ResultClassifiers;
import dev.agentresilience.failure.Verdict;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Adds to the classifier's verdict what only the call knows: timeouts, nesting, earlier writes. */
public final class AttemptClassifier {
  private final FailureRules rules;
  private final ResultClassifiers resultClassifiers;
  private final NestedFailureTracker nestedFailures;

  public AttemptClassifier(
      FailureRules rules,
      ResultClassifiers resultClassifiers,
      NestedFailureTracker nestedFailures) {
    this.resultClassifiers = resultClassifiers;
    this.rules = rules;
    this.nestedFailures = nestedFailures;
  }

  /** The application's classifiers are written for what its tools return. */
  private @Nullable Verdict ofReturned(Attempt attempt, Object result) {
    boolean isOfATool =
        attempt.target.role() != AttemptTarget.Role.RECONCILE && !attempt.call.spec().isModel();
    Verdict verdict = isOfATool ? resultClassifiers.verdictOn(result) : null;
    return verdict != null ? verdict : rules.ofReturned(result, clientSendsOnce(attempt));
  }

  /** A fallback may use another client than the tool does. */
  private static boolean clientSendsOnce(Attempt attempt) {
    return attempt.target.isBody() && attempt.call.domain().settings().retry().clientSendsOnce();
  }

  /** Whether one request's failure proves that it never left. */
  public boolean neverConnected(Throwable failure) {
    return rules.ofThrown(failure, List.of()).notApplied();
  }

  void discard(@Nullable Object response) {
    rules.discard(response);
  }

  /** Null for a success. */
  @Nullable AttemptFailure classify(
      Attempt attempt, @Nullable Object value, @Nullable Throwable thrown) {
    if (thrown != null) {
      return ofThrown(attempt, thrown);
    }
    Object result = attempt.call.invocation().resultBehind(value);
    if (value == null || result == null) {
      return null;
    }
    if (attempt.hasEffect() && LazyResults.isLazy(result.getClass())) {
      return ofThrown(
          attempt,
          new IllegalStateException(
              "Tool %s returned a %s, whose work may not be done. Declare CompletableFuture or Mono."
                  .formatted(attempt.call.spec().name(), result.getClass().getName())));
    }
    Verdict verdict = ofReturned(attempt, result);
    return verdict == null
        ? null
        : inContext(attempt, value, true, verdict, nestedFailures.find(attempt, result));
  }

  private AttemptFailure ofThrown(Attempt attempt, Throwable thrown) {
    NestedFailureTracker.Mark mark = nestedFailures.find(attempt, thrown);
    // What lies under a nested call's final word, such as a timeout, must not make it transient.
    Throwable own = Disposition.decisiveIn(thrown);
    if (own != null) {
      Verdict verdict =
          own instanceof CallRejectedException rejection
                  && rejection.reason() != RejectionReason.INTERRUPTED
              ? AttemptFailure.verdictOn(rejection, false)
              : Verdict.permanent(own.getClass().getSimpleName());
      boolean endedByOurTimeout = attempt.isOverdue() && isInterruption(own);
      NestedFailureTracker.Mark spent =
          new NestedFailureTracker.Mark("", 0, true, mark != null && mark.untouched());
      return endedByOurTimeout
          ? timeout(attempt, thrown, spent)
          : inContext(attempt, thrown, false, verdict, spent);
    }
    if (attempt.isOverdue() && !(thrown instanceof Error)) {
      return timeout(attempt, thrown, mark);
    }
    if (attempt.owner.holdsThread(attempt.call) && Thread.currentThread().isInterrupted()) {
      return AttemptFailure.cancelled(thrown);
    }
    Verdict verdict =
        rules.ofThrown(thrown, attempt.call.domain().settings().retry().transientExceptions());
    return inContext(attempt, thrown, false, verdict, mark);
  }

  private static boolean isInterruption(Throwable cause) {
    return cause instanceof ToolInterruptedException
        || (cause instanceof CallRejectedException rejection
            && (rejection.reason() == RejectionReason.INTERRUPTED
                || rejection.reason() == RejectionReason.DEADLINE));
  }

  /**
   * Always ambiguous: what a body throws when it is interrupted says nothing of what it had sent.
   */
  private static AttemptFailure timeout(
      Attempt attempt, Throwable thrown, NestedFailureTracker.@Nullable Mark mark) {
    ToolTimeoutException timeout =
        new ToolTimeoutException(
            "Tool %s timed out in attempt %d"
                .formatted(attempt.call.spec().name(), attempt.number()),
            thrown instanceof CancellationException ? null : thrown);
    Verdict verdict = new Verdict(Failure.Kind.TRANSIENT, null, true, false, "timeout");
    return new AttemptFailure(
        timeout,
        false,
        verdict,
        mark != null && mark.spent() ? AttemptResult.SPENT : AttemptResult.TIMEOUT,
        mark != null);
  }

  private AttemptFailure inContext(
      Attempt attempt,
      Object failure,
      boolean returned,
      Verdict verdict,
      NestedFailureTracker.@Nullable Mark mark) {
    Verdict judged = verdict.withNotApplied(provesNotApplied(attempt, failure, verdict, mark));
    AttemptResult result =
        mark != null && mark.spent() ? AttemptResult.SPENT : AttemptResult.of(verdict.kind());
    return new AttemptFailure(failure, returned, judged, result, mark != null);
  }

  private boolean provesNotApplied(
      Attempt attempt, Object failure, Verdict verdict, NestedFailureTracker.@Nullable Mark mark) {
    if (attempt.target.guardedIn() != null) {
      // The nested call is all that this fallback did, and it has judged its own attempts.
      return mark != null && mark.untouched();
    }
    if (mark != null
        || (failure instanceof Throwable thrown && FailureTree.hidesRequests(thrown))) {
      return false;
    }
    // Only the exception itself: as a cause, it may stand under a failure that came after the
    // effect.
    if (failure instanceof ToolRefusedException) {
      return !attempt.call.hasCalledAnEffect();
    }
    if (attempt.call.spec().notAppliedOn().stream().anyMatch(type -> type.isInstance(failure))) {
      return true;
    }
    AttemptActivity activity = attempt.activityIfAny();
    return verdict.notApplied()
        && (activity == null || activity.writes.get() == 0)
        && !(attempt.hasEffect()
            && failure instanceof Throwable last
            && rules.mayHideTries(last, clientSendsOnce(attempt)));
  }
}
