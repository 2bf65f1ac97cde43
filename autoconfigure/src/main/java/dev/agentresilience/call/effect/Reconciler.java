package dev.agentresilience.call.effect;

import dev.agentresilience.Reconciliation;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.effect.ClaimStatus;
import dev.agentresilience.effect.EffectClaim;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether an ambiguous effect happened. "Applied" is believed at once. "Not applied" is
 * believed only from a reconcile that began after whatever was sent has had time to arrive.
 */
final class Reconciler {
  /** How soon a waiting call notices that a late success has been stored. */
  private static final long LONGEST_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How soon it notices that its own body, which outlived its timeout, has ended. */
  private static final long RUNNING_BODY_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Call call;
  private final RecordedEffect effect;
  private final EffectClaim claim;
  private final AttemptTarget target;
  private long askedAt;
  private long serverWaitEnds;
  private volatile boolean cannotTell;

  Reconciler(Call call, RecordedEffect effect, EffectClaim claim, AttemptTarget target) {
    this.call = call;
    this.effect = effect;
    this.claim = claim;
    this.target = target;
    serverWaitEnds = call.startedNanos();
  }

  /** Without the store it can still find the effect, though finding nothing then proves nothing. */
  Step resolve(Supplier<Step> ifNotApplied) {
    return Await.store(
        claim.clearDeadline(),
        (status, unreachable) ->
            status == null || status == ClaimStatus.OWNED
                ? ask(ifNotApplied)
                : effect.displaced(status));
  }

  /** Asks for the result of an effect that is known to be applied. */
  Step fetchResult(CallResult ifNotFound) {
    return new ReconcileAttempts(
            call,
            this,
            (found, failure) ->
                call.finish(
                    found.status() == Reconciliation.Status.APPLIED
                        ? new CallResult.Value(found.result(), CallOutcome.REPLAYED)
                        : ifNotFound))
        .begin();
  }

  private Step ask(Supplier<Step> ifNotApplied) {
    return new ReconcileAttempts(
            call,
            this,
            (found, failure) ->
                switch (found.status()) {
                  case APPLIED -> call.finish(effect.found(found.result()));
                  case NOT_APPLIED ->
                      whileOwned(
                          claim.foundNotApplied(askedAt),
                          () ->
                              claim.isAmbiguous()
                                  ? waitToSettle(ifNotApplied)
                                  : ifNotApplied.get());
                  case UNKNOWN -> effect.unknown(failure);
                })
        .begin();
  }

  private Step waitToSettle(Supplier<Step> ifNotApplied) {
    boolean running = claim.hasRunningBody();
    long wait = nanosUntilSettled();
    if (wait >= call.nanosLeft()) {
      return effect.unknown(null);
    }
    return call.sleep(
        "settle",
        running ? RUNNING_BODY_POLL_NANOS : Math.min(wait, LONGEST_POLL_NANOS),
        () ->
            whileOwned(
                claim.clearDeadline(),
                () ->
                    claim.nanosUntilSettled() <= 0
                        ? ask(ifNotApplied)
                        : waitToSettle(ifNotApplied)),
        () -> effect.unknown(null));
  }

  private long nanosUntilSettled() {
    return claim.hasRunningBody()
        ? Timekeeper.nanosOf(call.domain().definition().effects().settle())
        : Math.max(0, claim.nanosUntilSettled());
  }

  /** The reconcile method has said that it does not know, or has failed for good. */
  void noteThatItCannotTell() {
    cannotTell = true;
  }

  /** When a later call could settle what this one has had no time for. Null if none could. */
  @Nullable Duration untilItCouldTell() {
    long settled = nanosUntilSettled();
    // A body that was lost has no end to count from.
    return cannotTell || settled == Long.MAX_VALUE
        ? null
        : Duration.ofNanos(Math.max(settled, nanosUntilServerAllows()));
  }

  private Step whileOwned(CompletableFuture<ClaimStatus> update, Supplier<Step> next) {
    return Await.store(
        update,
        (status, unreachable) -> {
          if (status == null) {
            return effect.unknown(null);
          }
          return status == ClaimStatus.OWNED ? next.get() : effect.displaced(status);
        });
  }

  /** Starts one attempt of the reconcile method, which takes no permit and no quota. */
  Step attempt(AttemptOwner owner) {
    askedAt = claim.storeTime();
    return new Attempt(call, owner, target, Math.max(1, call.attempts())).admitted();
  }

  /** Kept here too, because the domain's cooldown may be capped or turned off. */
  void noteServerWait(AttemptFailure failure) {
    Duration wait = failure.verdict().serverWait();
    if (wait != null && !failure.nested()) {
      serverWaitEnds = call.now() + Timekeeper.nanosOf(wait);
    }
  }

  long nanosUntilServerAllows() {
    long cooldown = Timekeeper.nanosOf(call.domain().quota().status().cooldown());
    return Math.max(cooldown, serverWaitEnds - call.now());
  }
}
