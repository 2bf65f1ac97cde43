package dev.agentresilience.call.effect;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.EffectGuard;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.effect.ClaimStatus;
import dev.agentresilience.effect.EffectClaim;
import dev.agentresilience.effect.EffectUndo;
import dev.agentresilience.effect.UnfitResultException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One call's effect: no body starts without its claim, and the exit records how the call ended. */
final class RecordedEffect implements EffectGuard, CallStage.Exit {
  private static final Log log = LogFactory.getLog(RecordedEffect.class);
  private static final long FIRST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long LONGEST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final Call call;
  private final EffectClaim claim;
  private final @Nullable Reconciler reconciler;
  private final boolean mayBeAnEarlierEffect;
  private long pollNanos = FIRST_POLL_NANOS;
  private boolean hasProceeded;
  private boolean isReleased;
  private boolean isWordedOtherwise;
  private @Nullable AttemptFailure lastFailure;
  private volatile boolean anyBodyStarted;

  RecordedEffect(
      Call call,
      EffectClaim claim,
      @Nullable AttemptTarget reconcile,
      boolean mayBeAnEarlierEffect) {
    this.call = call;
    this.claim = claim;
    this.mayBeAnEarlierEffect = mayBeAnEarlierEffect;
    reconciler = reconcile == null ? null : new Reconciler(call, this, claim, reconcile);
  }

  Step claim() {
    long attemptNanos = Math.max(0, Math.min(call.domain().attemptNanos(), call.nanosLeft()));
    return Await.store(
        claim.acquire(attemptNanos),
        (status, unreachable) -> {
          if (status == null) {
            // The claim may have arrived all the same.
            return releaseAndFinish(
                CallResult.rejected(Rejections.storeUnavailable(call, unreachable)));
          }
          isWordedOtherwise = claim.isWordedOtherwise();
          return switch (status) {
            case OWNED -> mayRun() ? proceed() : reconcile(this::proceed);
            case BUSY, FREE -> waitForOwner(this::claim);
            case APPLIED -> replay();
            case UNKNOWN -> unknown(null);
            case CONFLICT ->
                releaseAndFinish(
                    CallResult.ofRecord(
                        new IdempotencyConflictException(
                            about("did not run: its key was first used with other arguments"))));
            case UNREADABLE ->
                releaseAndFinish(
                    CallResult.ofRecord(
                        new OutcomeUnknownException(
                            about("did not run: its record is damaged, or of a newer version"),
                            claim.id(),
                            null)));
          };
        });
  }

  /** A call that was displaced before any body started comes here again, with its approval. */
  private Step proceed() {
    if (hasProceeded) {
      return call.restartAttempts();
    }
    hasProceeded = true;
    return call.proceed();
  }

  private boolean mayRun() {
    return !claim.isAmbiguous() || claim.mayRepeat();
  }

  private Step waitForOwner(Supplier<Step> lookAgain) {
    long left = call.nanosLeft();
    if (left <= 0) {
      return stopWaiting(
          Rejections.of(
              call, RejectionReason.IN_PROGRESS, "another call with the same key is running"));
    }
    long wait = Math.min(pollNanos, left);
    pollNanos = Math.min(LONGEST_POLL_NANOS, pollNanos * 3 / 2);
    return call.sleep(
        "a call with the same key",
        wait,
        lookAgain,
        () -> stopWaiting(Rejections.stopped(call, call.isStopped())));
  }

  /** A rejection would say that no body ran. */
  private Step stopWaiting(CallRejectedException rejection) {
    return anyBodyStarted ? unknown(null) : call.finish(CallResult.rejected(rejection));
  }

  /**
   * Waits for the call that has taken the record over. One that has sent something sends no more.
   */
  Step displaced(ClaimStatus status) {
    if (status == ClaimStatus.APPLIED) {
      return replay();
    }
    if (anyBodyStarted) {
      return status == ClaimStatus.BUSY ? waitForOwner(this::watchOwner) : unknown(null);
    }
    return status == ClaimStatus.UNKNOWN ? unknown(null) : waitForOwner(this::claim);
  }

  private Step watchOwner() {
    return Await.store(
        claim.clearDeadline(),
        (status, unreachable) -> status == null ? unknown(null) : displaced(status));
  }

  /** No body starts unless the record holds this call's token and a deadline that covers it. */
  @Override
  public Step beforeBody(Attempt attempt) {
    boolean isBody = attempt.target().isBody();
    if (isBody && !mayRun()) {
      attempt.withdraw();
      return reconcile(attempt::admitAnew);
    }
    long allowed = Math.max(0, attempt.allowedNanos(call.now()));
    if (isBody && !attempt.hadToQueue() && claim.storedDeadlineCovers(allowed)) {
      return attempt.start(claim.storedDeadline());
    }
    return Await.store(
        claim.storeDeadline(allowed, !isBody),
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
              : attempt.start(claim.storedDeadline());
        });
  }

  @Override
  public void onBody(BodyEvent event) {
    switch (event) {
      case STARTED -> {
        anyBodyStarted = true;
        claim.bodyStarted();
      }
      case ENDED -> claim.bodyEnded();
      case LOST -> claim.bodyAbandoned();
      case LOST_ONE_ENDED -> claim.abandonedBodyEnded();
    }
  }

  @Override
  public void succeededLate(@Nullable Object value) {
    claim.applied(value);
  }

  @Override
  public Step afterBodyFailed(AttemptFailure failure, Supplier<Step> ifSafeToRepeat) {
    lastFailure = failure;
    if (reconciler != null) {
      reconciler.noteServerWait(failure);
    }
    if (failure.verdict().notApplied()) {
      return ifSafeToRepeat.get();
    }
    claim.markAmbiguous();
    return claim.mayRepeat() ? ifSafeToRepeat.get() : reconcile(ifSafeToRepeat);
  }

  @Override
  public Step afterFallbackFailed(AttemptFailure failure, Supplier<Step> ifNotApplied) {
    if (failure.verdict().notApplied()) {
      return ifNotApplied.get();
    }
    claim.markAmbiguous();
    return reconcile(ifNotApplied);
  }

  @Override
  public Step beforeGivingUp(AttemptFailure last, Supplier<Step> ifNotApplied) {
    lastFailure = last;
    return claim.isAmbiguous() ? reconcile(ifNotApplied) : ifNotApplied.get();
  }

  /** A rejection must not hide that an earlier call may have had the effect. */
  @Override
  public Step reject(Call call, CallRejectedException rejection) {
    return claim.isAmbiguous() ? unknown(rejection) : call.finish(CallResult.rejected(rejection));
  }

  /** Looks for evidence. The call goes on only if nothing happened. */
  private Step reconcile(Supplier<Step> ifNotApplied) {
    return reconciler == null || call.isStopped()
        ? unknown(null)
        : reconciler.resolve(ifNotApplied);
  }

  /** An applied effect that the call comes upon may be its own doing, or an earlier call's. */
  CallResult found(@Nullable Object value) {
    ModelToolCallContext model = call.modelCall();
    if (model != null && !anyBodyStarted && isWordedOtherwise) {
      model.noteEarlierCallsResult();
    }
    return new CallResult.Value(value, anyBodyStarted ? CallOutcome.SUCCESS : CallOutcome.REPLAYED);
  }

  Step unknown(@Nullable Throwable suppressed) {
    OutcomeUnknownException unknown =
        unknownOutcome(lastFailure == null ? null : lastFailure.asThrowable());
    if (suppressed != null) {
      unknown.addSuppressed(suppressed);
    }
    return call.finish(CallResult.ofRecord(unknown));
  }

  @Override
  public OutcomeUnknownException unknownOutcome() {
    return unknownOutcome(null);
  }

  private OutcomeUnknownException unknownOutcome(@Nullable Throwable cause) {
    String why =
        mayBeAnEarlierEffect && !anyBodyStarted
            ? "did not run: after a change to the classes of its arguments, it cannot be told from a call that an earlier attempt of its run made. Mark the outcome applied if it is that call, and not applied if it is a new one."
            : "may or may not have had its effect, and is not run again without evidence";
    boolean isOfUndo = !claim.unknownId().equals(claim.id());
    return new OutcomeUnknownException(
        about(isOfUndo ? "did not run: its effect may or may not have been undone" : why),
        claim.unknownId(),
        isOfUndo || reconciler == null ? null : reconciler.untilItCouldTell(),
        cause);
  }

  @Override
  public Step exit(Call call, CallResult result) {
    if (isReleased) {
      return call.finish(result);
    }
    return result instanceof CallResult.Value value
        ? store(value)
        : release((CallResult.Failed) result);
  }

  /** The caller gets the result whatever the store says; a write that fails is repeated. */
  private Step store(CallResult.Value result) {
    return Await.store(
        claim.applied(result.value()),
        (status, unreachable) -> {
          if (unreachable != null) {
            log.warn(
                about(
                    "was applied, but the store cannot be reached. Writing record %s will be retried."
                        .formatted(claim.id())));
          }
          return call.finish(result);
        });
  }

  /** A late success, or an operator's word, may have reached the record in the meantime. */
  private Step release(CallResult.Failed result) {
    return Await.store(
        claim.release(),
        (status, unreachable) -> {
          if (status == ClaimStatus.APPLIED) {
            result.failure().discard(call);
            return replay();
          }
          if (result.outcome() == CallOutcome.UNKNOWN && anyBodyStarted) {
            log.warn(
                "The outcome of tool %s is unknown: operation=%s outcome=%s"
                    .formatted(call.spec().name(), call.operationId(), claim.id()));
          }
          return call.finish(result);
        });
  }

  private Step replay() {
    releaseWithoutWaiting();
    Object stored;
    try {
      stored = claim.storedResult();
    } catch (UnfitResultException unfit) {
      CallResult unavailable =
          CallResult.ofRecord(
              new ResultUnavailableException(
                  about(
                      "was applied earlier, but its result is not available. To supply it, mark outcome %s as applied"
                          .formatted(claim.id())),
                  claim.id(),
                  unfit));
      return reconciler == null || call.isStopped()
          ? call.finish(unavailable)
          : reconciler.fetchResult(unavailable);
    }
    return call.finish(found(stored));
  }

  private Step releaseAndFinish(CallResult result) {
    releaseWithoutWaiting();
    return call.finish(result);
  }

  private void releaseWithoutWaiting() {
    isReleased = true;
    claim.release();
  }

  /** Nothing is known of a body that has started. */
  @Override
  public void onInternalError() {
    if (!isReleased) {
      isReleased = true;
      if (anyBodyStarted) {
        claim.markAmbiguous();
      }
      claim.release();
    }
  }

  @Override
  public boolean isAmbiguous() {
    return claim.isAmbiguous();
  }

  @Override
  public String id() {
    return claim.id();
  }

  @Override
  public String idempotencyKey() {
    return claim.idempotencyKey();
  }

  @Override
  public EffectUndo.@Nullable Summary summary() {
    return claim.summary();
  }

  private String about(String predicate) {
    return "Tool " + call.spec().name() + " " + predicate;
  }
}
