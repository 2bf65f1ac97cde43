package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.scope.Account;
import dev.agentresilience.scope.Share;
import dev.agentresilience.turn.Party;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@link Admission} that is a tenant's own: its permits, its rates, and the quota of
 * its credentials. It comes first, so that whoever waits here holds nothing that another tenant
 * needs, not even the breaker's probe. What it takes is given back with the rest.
 */
final class ShareAdmission {
  private final Admission admission;
  private final Call call;
  private final Share share;
  private final boolean mayShareParentsPermit;

  ShareAdmission(Admission admission, Share share, boolean mayShareParentsPermit) {
    this.admission = admission;
    this.share = share;
    this.mayShareParentsPermit = mayShareParentsPermit;
    call = admission.call;
  }

  Step begin() {
    // Nobody should wait for a share only to be refused then.
    if (call.domain().isPaused()) {
      return admission.refuse(Rejections.paused(call));
    }
    if (call.domain().breaker().nanosUntilProbe() > 0) {
      return admission.refuse(Rejections.breakerOpen(call));
    }
    if (mayShareParentsPermit && isInsideOwnPermit()) {
      return passRates();
    }
    if (share.permits().tryTake()) {
      admission.holdSharePermit();
      return passRates();
    }
    admission.noteQueued();
    return call.waitFor(
        "bulkhead",
        share.permits().queue(party(), call.longestQueueing(), false),
        (taken, cancelled) -> {
          if (Boolean.TRUE.equals(taken)) {
            admission.holdSharePermit();
            return passRates();
          }
          return admission.refuse(
              cancelled != null
                  ? stopped()
                  : Rejections.bulkheadFull(call, "its tenant's share of the bulkhead"));
        });
  }

  /** Without this, a tool that calls its own domain would wait for the permit that it holds. */
  private boolean isInsideOwnPermit() {
    for (Call inner = call;
        inner.isOnParentsThread && inner.parent() != null;
        inner = inner.parent().call) {
      Share outer = inner.parent().call.domain().share();
      if (outer != null
          && outer.permits() == share.permits()
          && inner.parent().holdsSharePermit()) {
        return true;
      }
    }
    return false;
  }

  private Step passRates() {
    Account account = share.account();
    return pass(
        share.rates(),
        "The tenant's share has no room. ",
        () ->
            pass(
                account == null ? null : account.quota(),
                "The caller's own credentials have no room. ",
                () -> admission.admitToDomain(mayShareParentsPermit)));
  }

  private Step pass(@Nullable Quota quota, String whose, Supplier<Step> next) {
    if (quota == null || quota.isOpen() || admission.isUnwanted()) {
      return next.get();
    }
    long asked = call.now();
    return call.waitFor(
        "quota",
        quota.acquire(
            party(), call.inputTokens(), call.invocation().outputTokens(), call.longestQueueing()),
        (granted, failure) -> {
          if (granted == null) {
            return admission.refuse(
                failure instanceof CallRejectedException rejection
                    ? new CallRejectedException(
                        rejection.reason(),
                        whose + rejection.getMessage(),
                        rejection.retryAfter().orElse(null),
                        null)
                    : stopped());
          }
          admission.holdGrant(granted, asked);
          return next.get();
        });
  }

  /** All who wait here are of one tenant, so only tasks are told apart. */
  private Party party() {
    return Party.of(null, call.taskAttempt() != null);
  }

  private CallRejectedException stopped() {
    return Rejections.stopped(call, admission.isUnwanted());
  }
}
