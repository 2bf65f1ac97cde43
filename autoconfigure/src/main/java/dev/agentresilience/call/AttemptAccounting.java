package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Failure;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.call.metrics.AttemptResult;
import dev.agentresilience.call.spec.DomainActivity;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.run.Run;
import dev.agentresilience.scope.Account;
import dev.agentresilience.scope.Share;
import org.jspecify.annotations.Nullable;

/** Tells the breaker, the quota, the run and the metrics how a body ended. */
final class AttemptAccounting {
  private AttemptAccounting() {}

  static void afterBody(Attempt attempt, @Nullable AttemptFailure failure) {
    Call call = attempt.call;
    AttemptResult result =
        failure == null ? AttemptResult.SUCCESS : requireNonNull(failure.result());
    call.plan().meters().attempted(result);
    noteActivity(call, failure);
    if (result.countsAgainstBreaker()) {
      tellAccount(call, result);
    }
    boolean ourOwnDoing = result == AttemptResult.TIMEOUT && attempt.wasCutShortByWaiting();
    if (failure == null || (result.countsAgainstBreaker() && !ourOwnDoing)) {
      attempt.recordInBreaker(failure != null, attempt.responseNanos());
    } else {
      attempt.releaseTicket();
    }
    if (failure == null || !failure.verdict().notApplied()) {
      chargeEstimateToRun(attempt);
    }
    if (failure != null) {
      tellQuota(attempt, failure);
    }
  }

  /** A refusal is the service's answer, and a caller that leaves says nothing of it. */
  private static void noteActivity(Call call, @Nullable AttemptFailure failure) {
    DomainActivity activity = call.domain().activity();
    if (failure == null || failure.thrown() instanceof ToolRefusedException) {
      activity.answered();
    } else if (failure.result() != AttemptResult.CANCELLED) {
      activity.failed(
          new DomainActivity.LastFailure(
              call.spec().name(), failure.verdict().cause(), call.plan().time().now()));
    }
  }

  private static void tellAccount(Call call, AttemptResult failed) {
    Share share = call.domain().share();
    Account account = share == null ? null : share.account();
    if (account != null) {
      account.inOutage().set(failed != AttemptResult.EXHAUSTED);
    }
  }

  private static void chargeEstimateToRun(Attempt attempt) {
    Run run = attempt.call.run();
    AttemptActivity activity = attempt.activityIfAny();
    if (run != null && run.countsTokens() && (activity == null || !activity.hasUsage())) {
      run.spendTokens(attempt.call.inputTokens());
    }
  }

  private static void tellQuota(Attempt attempt, AttemptFailure failure) {
    Verdict verdict = failure.verdict();
    Quota.Grant grant = verdict.notApplied() ? attempt.takeGrant() : null;
    if (grant != null) {
      grant.releaseTokens();
    }
    passOnServerWait(attempt.call, failure);
  }

  /** A nested call's throttle came from another service, whose own domain has been told. */
  static void passOnServerWait(Call call, AttemptFailure failure) {
    Verdict verdict = failure.verdict();
    boolean throttle = verdict.kind() == Failure.Kind.THROTTLED;
    if (!failure.nested() && (throttle || verdict.serverWait() != null)) {
      call.domain().quota().reportServerWait(verdict.serverWait(), throttle);
    }
  }
}
