package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.run.Run;
import org.jspecify.annotations.Nullable;

/** Tells the breaker, the quota, the run and the metrics how a body ended. */
final class Accounting {
  private Accounting() {}

  static void afterBody(Attempt attempt, @Nullable Setback setback) {
    Call call = attempt.call;
    AttemptResult result =
        setback == null ? AttemptResult.SUCCESS : requireNonNull(setback.result());
    call.tool.meters.attempted(result);
    boolean ourOwnDoing = result == AttemptResult.TIMEOUT && attempt.wasCutShortByWaiting();
    if (setback == null || (result.countsAgainstBreaker() && !ourOwnDoing)) {
      attempt.recordInBreaker(setback != null, attempt.responseNanos());
    } else {
      attempt.releaseTicket();
    }
    if (setback == null || !setback.verdict().notApplied()) {
      chargeEstimateToRun(attempt);
    }
    if (setback != null) {
      tellQuota(attempt, setback);
    }
  }

  private static void chargeEstimateToRun(Attempt attempt) {
    Run run = attempt.call.run;
    Notes notes = attempt.notesIfAny();
    if (run != null && run.countsTokens() && (notes == null || !notes.hasUsage())) {
      run.spendTokens(attempt.call.inputTokens());
    }
  }

  private static void tellQuota(Attempt attempt, Setback setback) {
    Verdict verdict = setback.verdict();
    Quota.Grant grant = verdict.notApplied() ? attempt.takeGrant() : null;
    if (grant != null) {
      grant.releaseTokens();
    }
    passOnServerWait(attempt.call, setback);
  }

  /** A nested call's throttle came from another service, whose own domain has been told. */
  static void passOnServerWait(Call call, Setback setback) {
    Verdict verdict = setback.verdict();
    boolean throttle = verdict.kind() == Failure.Kind.THROTTLED;
    if (!setback.nested() && (throttle || verdict.serverWait() != null)) {
      call.domain().quota.pushedBack(verdict.serverWait(), throttle);
      if (verdict.serverWait() != null) {
        call.serverNamedWait(verdict.serverWait());
      }
    }
  }
}
