package dev.agentresilience.call.retry;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.metrics.AttemptResult;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.domain.RetryPolicy;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.failure.Verdicts;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.UnfinishedWork;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Decides what follows a failed attempt: a retry, the fallbacks or the end of the call. */
final class RetryLoop implements AttemptOwner, CallStage.Exit {
  private static final Log log = LogFactory.getLog(RetryLoop.class);

  private final Call call;
  private final RetryStage stage;
  private final Domain domain;
  private final RetryPolicy.Series series;
  private @Nullable AttemptFailure last;
  private boolean lastIsDiscarded;
  private boolean succeeded;

  RetryLoop(Call call, RetryStage stage) {
    this.call = call;
    this.stage = stage;
    domain = call.domain();
    series = domain.retries().newSeries();
  }

  private AttemptFailure last() {
    return requireNonNull(last);
  }

  @Override
  public Step failed(Call call, AttemptFailure failure) {
    Run run = call.run();
    UnfinishedWork unfinished = run == null ? null : run.unfinishedWork();
    if (unfinished != null && failure.failure() instanceof Throwable thrown) {
      unfinished.removeIf(part -> part.isLeftTo(call, thrown));
    }
    if (failure.isRejection()) {
      return afterRejection(failure);
    }
    if (last != null && failure.result() != AttemptResult.CANCELLED) {
      domain.budget().spend();
    }
    remember(failure);
    return call.effect().afterBodyFailed(failure, this::retryOrGiveUp);
  }

  /** A rejection says that the body did not run, so after a body has run its failure stands. */
  private Step afterRejection(AttemptFailure refusal) {
    Throwable rejection = refusal.asThrowable();
    if (last == null) {
      remember(refusal);
    } else if (Disposition.isRejection(rejection, RejectionReason.SHUTTING_DOWN)) {
      rejection.addSuppressed(last.asThrowable());
      remember(refusal);
    } else {
      Causes.suppress(last.thrown(), rejection);
    }
    return giveUp();
  }

  private Step retryOrGiveUp() {
    AttemptFailure failure = last();
    long delay = mayRetry(failure) ? series.delayAfterFailure(failure.verdict().serverWait()) : -1;
    if (delay < 0
        || delay >= call.longestBackoff()
        || delay < domain.breaker().nanosUntilProbe()
        || !call.payForRetry()) {
      return giveUp();
    }
    log.info(
        "Retrying tool %s: operation=%s attempt=%d cause=\"%s\" wait=%dms"
            .formatted(
                call.spec().name(),
                call.operationId(),
                call.attempts(),
                failure.verdict().cause(),
                TimeUnit.NANOSECONDS.toMillis(delay)));
    return call.sleep(
        "backoff",
        delay,
        () -> domain.budget().hasBalance() ? stage.attempt(call, this) : giveUp(),
        () -> afterRejection(AttemptFailure.rejected(Rejections.stopped(call, call.isStopped()))));
  }

  /** The queue is a second backoff, in which other calls' retries may have used up the budget. */
  @Override
  public Step admitted(Attempt retry) {
    if (retry.hadToQueue() && !domain.budget().hasBalance()) {
      retry.withdraw();
      return giveUp();
    }
    return call.effect().beforeBody(retry);
  }

  private boolean mayRetry(AttemptFailure failure) {
    Verdict verdict = failure.verdict();
    boolean onlyByHeader = !Verdicts.isRetried(verdict.kind());
    return verdict.retryable()
        && !(onlyByHeader && call.spec().effect() == Effect.ONCE)
        && (!failure.isSpent() || domain.settings().retry().nested())
        && !call.isStopped()
        && !call.isInTransaction()
        && !call.hasEmitted()
        && !call.invocation().isUsedUp();
  }

  private Step giveUp() {
    AttemptFailure failure = last();
    return call.effect()
        .beforeGivingUp(
            failure,
            () ->
                failure.fallsBack()
                    ? new Fallbacks(stage.fallbacks(), failure).next(call)
                    : call.finish(CallResult.failed(failure)));
  }

  private void remember(AttemptFailure failure) {
    discardLast();
    last = failure;
    lastIsDiscarded = false;
  }

  /** An error response is kept open until now, because it is returned if no retry can start. */
  @Override
  public void starting() {
    discardLast();
  }

  private synchronized void discardLast() {
    if (last != null && !lastIsDiscarded) {
      lastIsDiscarded = true;
      last.discard(call);
    }
  }

  @Override
  public Step succeeded(Call call, @Nullable Object value) {
    domain.budget().earn();
    succeeded = true;
    series.succeeded();
    return call.finish(new CallResult.Value(value, CallOutcome.SUCCESS));
  }

  @Override
  public Step exit(Call call, CallResult result) {
    Object returned =
        result instanceof CallResult.Failed failed
            ? failed.failure().failure()
            : ((CallResult.Value) result).value();
    if (!Causes.isSame(last().failure(), returned)) {
      discardLast();
    }
    if (!succeeded) {
      series.gaveUp();
    }
    return call.finish(result);
  }
}
