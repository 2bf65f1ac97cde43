package dev.agentresilience.call;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.effect.ClaimStatus;
import dev.agentresilience.effect.EffectClaim;
import dev.agentresilience.effect.EffectSpec;
import dev.agentresilience.effect.UnfitResultException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The part of a call that its effect adds: the claim before the attempts, and the record after. */
final class RecordedEffect {
  private static final Log log = LogFactory.getLog(RecordedEffect.class);
  private static final long FIRST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long LONGEST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final Call call;
  private final EffectClaim claim;
  private final boolean mayBeAnEarlierEffect;
  private long pollNanos = FIRST_POLL_NANOS;
  private volatile boolean anyBodyStarted;

  private RecordedEffect(Call call, EffectClaim claim, boolean mayBeAnEarlierEffect) {
    this.mayBeAnEarlierEffect = mayBeAnEarlierEffect;
    this.call = call;
    this.claim = claim;
  }

  static Step begin(Call call, EffectSpec tool, Consumer<RecordedEffect> keep) {
    EffectKeys keys;
    try {
      keys = new EffectKeys(call, tool);
    } catch (CallRejectedException noKey) {
      return call.end(AttemptFailure.rejected(noKey));
    }
    return new Await<>(
        Await.Kind.STORE,
        keys.find(),
        (found, unreachable) -> {
          if (found == null) {
            return call.end(
                AttemptFailure.rejected(Rejections.storeUnavailable(call, unreachable)));
          }
          RecordedEffect steps = new RecordedEffect(call, keys.claim(found), found.unclear());
          keep.accept(steps);
          return steps.acquire();
        });
  }

  private Step acquire() {
    long attemptNanos = Math.max(0, Math.min(call.domain().attemptNanos, call.nanosLeft()));
    return new Await<>(
        Await.Kind.STORE,
        claim.acquire(attemptNanos),
        (status, unreachable) -> {
          if (status == null) {
            // The claim may have arrived all the same. Taking it back is not waited for.
            claim.release();
            return call.end(
                AttemptFailure.rejected(Rejections.storeUnavailable(call, unreachable)));
          }
          return switch (status) {
            case OWNED -> mayRun() ? call.firstAttempt() : settle(call::firstAttempt);
            case BUSY, FREE -> waitForTwin(this::acquire);
            case APPLIED -> replay();
            case UNKNOWN -> unknown();
            case CONFLICT ->
                leaveWith(
                    new IdempotencyConflictException(
                        "Tool "
                            + name()
                            + " did not run: its key was first used with other arguments"));
            case UNREADABLE ->
                leaveWith(
                    new OutcomeUnknownException(
                        "Tool "
                            + name()
                            + " did not run: its record is damaged, or of a newer version",
                        claim.id(),
                        null));
          };
        });
  }

  private Step waitForTwin(Supplier<Step> lookAgain) {
    long left = call.nanosLeft();
    if (left <= 0) {
      return stopWaiting(inProgress());
    }
    long wait = Math.min(pollNanos, left);
    pollNanos = Math.min(LONGEST_POLL_NANOS, pollNanos * 3 / 2);
    return call.waitFor(
        "a call with the same key",
        call.engine().time.sleep(wait),
        (woken, cancelled) ->
            cancelled == null
                ? lookAgain.get()
                : stopWaiting(AttemptFailure.rejected(Rejections.stopped(call, call.isStopped()))));
  }

  /** A rejection would say that no body ran. */
  private Step stopWaiting(AttemptFailure rejection) {
    return anyBodyStarted ? unknown() : release(rejection);
  }

  private AttemptFailure inProgress() {
    return AttemptFailure.rejected(
        Rejections.of(
            call, RejectionReason.IN_PROGRESS, "another call with the same key is running"));
  }

  /** No body starts unless the record holds this call's token and a deadline that covers it. */
  Step beforeBody(Attempt attempt) {
    if (attempt.target.isBody() && !mayRun()) {
      attempt.withdraw();
      return settle(() -> new Attempt(call, call, attempt.target, call.attempts()).admit(true));
    }
    long allowed = Math.max(0, attempt.allowedNanos(call.engine().time.nanos()));
    if (attempt.target.isBody() && !attempt.hadToQueue() && claim.covers(allowed)) {
      return attempt.start(claim.promisedUntil());
    }
    return new Await<>(
        Await.Kind.STORE,
        claim.announce(allowed, !attempt.target.isBody()),
        (status, unreachable) -> {
          if (status == null) {
            return attempt.refuse(Rejections.storeUnavailable(call, unreachable));
          }
          if (status != ClaimStatus.OWNED) {
            attempt.withdraw();
            return displaced(status);
          }
          return call.isStopped()
              ? attempt.refuse(Rejections.stopped(call, true))
              : attempt.start(claim.promisedUntil());
        });
  }

  private boolean mayRun() {
    return !claim.isAmbiguous() || claim.mayRepeat();
  }

  /** Waits for the new owner as any twin does. A call that has sent something sends no more. */
  Step displaced(ClaimStatus status) {
    if (status == ClaimStatus.APPLIED) {
      return replay();
    }
    if (anyBodyStarted) {
      return status == ClaimStatus.BUSY ? waitForTwin(this::watchTwin) : unknown();
    }
    return status == ClaimStatus.UNKNOWN ? unknown() : waitForTwin(this::acquire);
  }

  private Step watchTwin() {
    return new Await<>(
        Await.Kind.STORE,
        claim.pause(),
        (status, unreachable) -> status == null ? unknown() : displaced(status));
  }

  void bodyStarts() {
    anyBodyStarted = true;
    claim.bodyStarted();
  }

  void bodyEnded() {
    claim.bodyEnded();
  }

  void bodyLost() {
    claim.bodyLost();
  }

  void lostBodyEnded() {
    claim.lostBodyEnded();
  }

  void doubt() {
    claim.markAmbiguous();
  }

  /** Notes an ambiguous attempt, and says whether the other side would recognise another. */
  boolean doubtButMayRepeat() {
    claim.markAmbiguous();
    return claim.mayRepeat();
  }

  boolean isInDoubt() {
    return claim.isAmbiguous();
  }

  /** Looks for evidence. The call goes on only if nothing happened; otherwise it ends here. */
  Step settle(Supplier<Step> ifNotApplied) {
    AttemptTarget reconcile = call.operation.reconcile;
    return reconcile == null || call.isStopped()
        ? unknown()
        : new Reconciler(call, this, claim, reconcile, ifNotApplied).begin();
  }

  /** The caller gets the result whatever the store says; a write that fails is repeated. */
  Step store(@Nullable Object value, CallOutcome outcome) {
    return new Await<>(
        Await.Kind.STORE,
        claim.applied(value),
        (status, unreachable) -> {
          if (unreachable != null) {
            log.warn(
                "Tool "
                    + name()
                    + " was applied, but the store cannot be reached. Writing record "
                    + claim.id()
                    + " will be retried.");
          }
          return call.end(value, outcome);
        });
  }

  void succeededLate(@Nullable Object value) {
    claim.applied(value);
  }

  /** What the look-up found may be this call's own doing, or an earlier call's. */
  CallOutcome outcomeOfFinding() {
    return anyBodyStarted ? CallOutcome.SUCCESS : CallOutcome.REPLAYED;
  }

  Step release(AttemptFailure failure) {
    return new Await<>(
        Await.Kind.STORE,
        claim.release(),
        (status, unreachable) -> status == ClaimStatus.APPLIED ? replay() : call.end(failure));
  }

  Step unknown() {
    return unknown(null);
  }

  Step unknown(@Nullable Throwable lookUpFailure) {
    return new Await<>(
        Await.Kind.STORE,
        claim.release(),
        (status, unreachable) -> {
          if (status == ClaimStatus.APPLIED) {
            return replay();
          }
          if (anyBodyStarted) {
            log.warn(
                "The outcome of tool "
                    + name()
                    + " is unknown: operation="
                    + call.operationId()
                    + " outcome="
                    + claim.id());
          }
          OutcomeUnknownException unknown = unknownOutcome(call.recovery().lastThrown());
          if (lookUpFailure != null) {
            unknown.addSuppressed(lookUpFailure);
          }
          return call.endWith(unknown);
        });
  }

  OutcomeUnknownException unknownOutcome(@Nullable Throwable cause) {
    if (mayBeAnEarlierEffect && !anyBodyStarted) {
      return new OutcomeUnknownException(
          "Tool "
              + name()
              + " did not run: after a change to the classes of its arguments, it cannot be told from a call that an earlier attempt of its run made. Mark the outcome applied if it is that call, and not applied if it is a new one.",
          claim.id(),
          cause);
    }
    return new OutcomeUnknownException(
        "Tool "
            + name()
            + " may or may not have had its effect, and is not run again without evidence",
        claim.id(),
        cause);
  }

  private Step replay() {
    claim.release();
    try {
      return call.end(claim.storedResult(), outcomeOfFinding());
    } catch (UnfitResultException unfit) {
      ResultUnavailableException unavailable =
          new ResultUnavailableException(
              "Tool %s was applied earlier, but its result is not available. To supply it, mark outcome %s as applied"
                  .formatted(name(), claim.id()),
              claim.id(),
              unfit);
      AttemptTarget reconcile = call.operation.reconcile;
      if (reconcile == null || call.isStopped()) {
        return call.endWith(unavailable);
      }
      return ReconcileAttempt.run(
          call,
          reconcile,
          (found, failure) ->
              found.status() == Reconciliation.Status.APPLIED
                  ? call.end(found.result(), CallOutcome.REPLAYED)
                  : call.endWith(unavailable));
    }
  }

  private Step leaveWith(AgentToolException failure) {
    claim.release();
    return call.endWith(failure);
  }

  /** After a fault of the library's own, nothing is known of a body that has started. */
  void abort() {
    if (anyBodyStarted) {
      claim.markAmbiguous();
    }
    claim.release();
  }

  String idempotencyKey() {
    return claim.idempotencyKey();
  }

  private String name() {
    return call.operation.spec.name();
  }
}
