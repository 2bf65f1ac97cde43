package dev.agentresilience.call;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.call.metrics.AttemptResult;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * A failed or refused attempt, with all that the decisions need to know of it.
 *
 * @param failure what was thrown, or the error response that was returned
 * @param result null where the body did not run
 * @param nested whether it came out of a nested call
 */
public record AttemptFailure(
    Object failure,
    boolean returned,
    Verdict verdict,
    @Nullable AttemptResult result,
    boolean nested) {

  public static AttemptFailure rejected(CallRejectedException rejection) {
    return new AttemptFailure(rejection, false, verdictOn(rejection, true), null, false);
  }

  /** It counts as a rejection, after which nothing is retried and nothing stands in. */
  public static AttemptFailure asking(ApprovalRequiredException asked) {
    Verdict verdict = Verdict.permanent("approval required").withNotApplied(true);
    return new AttemptFailure(asked, false, verdict, null, false);
  }

  public static AttemptFailure cancelled(Throwable thrown) {
    Verdict verdict = Verdict.permanent("interrupt");
    return new AttemptFailure(thrown, false, verdict, AttemptResult.CANCELLED, false);
  }

  /** A fault around the body, which says nothing of the service and is not retried. */
  static AttemptFailure fault(Throwable fault, boolean bodyRan) {
    Verdict verdict = Verdict.permanent(fault.getClass().getSimpleName()).withNotApplied(!bodyRan);
    return new AttemptFailure(fault, false, verdict, AttemptResult.PERMANENT, false);
  }

  static AttemptFailure ofRecord(AgentToolException failure) {
    Verdict verdict = Verdict.permanent(failure.getClass().getSimpleName());
    return new AttemptFailure(failure, false, verdict, AttemptResult.SPENT, false);
  }

  public static AttemptFailure interrupted(Call call) {
    return cancelled(
        new ToolInterruptedException(
            "The caller of tool " + call.spec().name() + " was interrupted"));
  }

  static Verdict verdictOn(CallRejectedException rejection, boolean notApplied) {
    boolean passing = Disposition.of(rejection.reason()) == Disposition.NO_CAPACITY;
    return new Verdict(
        passing ? Failure.Kind.TRANSIENT : Failure.Kind.PERMANENT,
        passing ? rejection.retryAfter().orElse(null) : null,
        passing,
        notApplied,
        rejection.reason().name());
  }

  public boolean isRejection() {
    return result == null;
  }

  public boolean isSpent() {
    return result == AttemptResult.SPENT;
  }

  public boolean fallsBack() {
    return verdict.kind() != Failure.Kind.PERMANENT;
  }

  public @Nullable Throwable thrown() {
    return returned ? null : (Throwable) failure;
  }

  /** For those who need an exception also where a response was returned. */
  public Throwable asThrowable() {
    return returned
        ? new TransientToolException("The tool returned " + verdict.cause())
        : (Throwable) failure;
  }

  /** Closes a returned response that no caller will see. */
  public void discard(Call call) {
    if (returned) {
      call.discard(failure);
    }
  }
}
