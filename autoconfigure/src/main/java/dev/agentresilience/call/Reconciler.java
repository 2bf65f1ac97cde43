package dev.agentresilience.call;

import dev.agentresilience.effect.ClaimStatus;
import dev.agentresilience.effect.EffectClaim;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Ends the doubt over an effect by looking it up. "Applied" is believed at once; "not applied" only
 * from a look-up that began after whatever was sent has had time to arrive.
 */
final class Reconciler {
  /** How soon a waiting call notices that a late success has been stored. */
  private static final long LONGEST_NAP = TimeUnit.SECONDS.toNanos(1);

  /** How soon it notices that its own body, which outlived its timeout, has ended. */
  private static final long NAP_WHILE_RUNNING = TimeUnit.MILLISECONDS.toNanos(100);

  private final Call call;
  private final RecordedEffect effect;
  private final EffectClaim claim;
  private final AttemptTarget reconcile;
  private final Supplier<Step> ifNotApplied;
  private long lookUpBegan;

  Reconciler(
      Call call,
      RecordedEffect effect,
      EffectClaim claim,
      AttemptTarget reconcile,
      Supplier<Step> ifNotApplied) {
    this.call = call;
    this.effect = effect;
    this.claim = claim;
    this.reconcile = reconcile;
    this.ifNotApplied = ifNotApplied;
  }

  /**
   * Without the store a look-up can still find the effect, though its finding nothing proves
   * nothing.
   */
  Step begin() {
    return new Await<>(
        Await.Kind.STORE,
        claim.pause(),
        (status, unreachable) ->
            status == null || status == ClaimStatus.OWNED ? lookUp() : effect.displaced(status));
  }

  private Step lookUp() {
    return ReconcileAttempt.run(
        call,
        reconcile,
        () -> lookUpBegan = claim.storeTime(),
        (found, failure) ->
            switch (found.status()) {
              case APPLIED -> effect.store(found.result(), effect.outcomeOfFinding());
              case NOT_APPLIED ->
                  whileOwned(
                      claim.foundNotApplied(lookUpBegan),
                      () -> claim.isAmbiguous() ? waitToSettle() : ifNotApplied.get());
              case UNKNOWN -> effect.unknown(failure);
            });
  }

  private Step waitToSettle() {
    boolean running = claim.hasRunningBody();
    long wait =
        running
            ? Timekeeper.nanosOf(call.domain().definition.effects().settle())
            : Math.max(0, claim.nanosUntilSettled());
    if (wait >= call.nanosLeft()) {
      return effect.unknown();
    }
    long nap = running ? NAP_WHILE_RUNNING : Math.min(wait, LONGEST_NAP);
    return call.waitFor(
        "settle",
        call.engine().time.sleep(nap),
        (woken, cancelled) ->
            cancelled != null
                ? effect.unknown()
                : whileOwned(
                    claim.pause(),
                    () -> claim.nanosUntilSettled() <= 0 ? lookUp() : waitToSettle()));
  }

  private Step whileOwned(CompletableFuture<ClaimStatus> update, Supplier<Step> next) {
    return new Await<>(
        Await.Kind.STORE,
        update,
        (status, unreachable) -> {
          if (status == null) {
            return effect.unknown();
          }
          return status == ClaimStatus.OWNED ? next.get() : effect.displaced(status);
        });
  }
}
