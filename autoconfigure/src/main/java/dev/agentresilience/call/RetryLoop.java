package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.domain.RetryPolicy;
import dev.agentresilience.failure.Verdict;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The one place that decides what follows a failed attempt: a look-up, a retry, a fallback or the
 * end.
 */
final class RetryLoop {
  private static final Log log = LogFactory.getLog(RetryLoop.class);

  private final Call call;
  private final Domain domain;
  private final RetryPolicy.Series series;
  private @Nullable AttemptFailure last;
  private boolean lastIsDiscarded;
  private boolean succeeded;

  RetryLoop(Call call) {
    this.call = call;
    domain = call.domain();
    series = domain.retries.newSeries();
  }

  AttemptFailure last() {
    return requireNonNull(last);
  }

  @Nullable Throwable lastThrown() {
    return last == null ? null : last.asThrowable();
  }

  Step after(AttemptFailure failure) {
    if (failure.isRejection()) {
      return afterRejection((CallRejectedException) failure.failure());
    }
    if (last != null && failure.result() != AttemptResult.CANCELLED) {
      domain.budget.spend();
    }
    remember(failure);
    if (call.operation.effect != null
        && !failure.verdict().notApplied()
        && !call.effect().doubtButMayRepeat()) {
      return call.effect().settle(this::retryOrGiveUp);
    }
    return retryOrGiveUp();
  }

  /** A rejection says that the body did not run, so after a body has run its failure stands. */
  private Step afterRejection(CallRejectedException rejection) {
    if (last == null) {
      remember(AttemptFailure.rejected(rejection));
    } else if (rejection.reason() == RejectionReason.SHUTTING_DOWN) {
      rejection.addSuppressed(last.asThrowable());
      remember(AttemptFailure.rejected(rejection));
    } else {
      Causes.suppress(last.thrown(), rejection);
    }
    return giveUp();
  }

  private Step retryOrGiveUp() {
    AttemptFailure failure = last();
    long delay = mayRetry(failure) ? series.delayAfterFailure(failure.verdict().serverWait()) : -1;
    if (delay < 0
        || delay >= call.longestWait()
        || delay < domain.breaker.nanosUntilProbe()
        || !isAffordable()) {
      return giveUp();
    }
    log.info(
        "Retrying tool %s: operation=%s attempt=%d cause=\"%s\" wait=%dms"
            .formatted(
                call.operation.spec.name(),
                call.operationId(),
                call.attempts(),
                failure.verdict().cause(),
                TimeUnit.NANOSECONDS.toMillis(delay)));
    return call.waitFor(
        "backoff",
        call.engine().time.sleep(delay),
        (woken, cancelled) -> {
          if (cancelled != null) {
            return afterRejection(Rejections.stopped(call, call.isStopped()));
          }
          return domain.budget.hasBalance() ? call.nextAttempt() : giveUp();
        });
  }

  /** The queue is a second backoff, in which other calls' retries may have used up the budget. */
  Step afterQueueing(Attempt retry) {
    if (domain.budget.hasBalance()) {
      return call.mayStart(retry);
    }
    retry.withdraw();
    return giveUp();
  }

  private boolean mayRetry(AttemptFailure failure) {
    Verdict verdict = failure.verdict();
    boolean onlyByHeader =
        verdict.kind() != Failure.Kind.TRANSIENT && verdict.kind() != Failure.Kind.THROTTLED;
    return verdict.retryable()
        && !(onlyByHeader && call.operation.spec.effect() == Effect.ONCE)
        && (!failure.isSpent() || domain.settings.retry().nested())
        && !call.isStopped()
        && !call.isInTransaction()
        && !call.hasEmitted()
        && !call.invocation.isUsedUp();
  }

  private boolean isAffordable() {
    return domain.budget.hasBalance() && (call.run == null || call.run.admitRetry());
  }

  private Step giveUp() {
    if (call.operation.effect != null && call.effect().isInDoubt()) {
      return call.effect().settle(this::giveUp);
    }
    return last().fallsBack() ? new Fallbacks(call, last()).next() : call.giveUp(last());
  }

  private void remember(AttemptFailure failure) {
    discardLast();
    last = failure;
    lastIsDiscarded = false;
  }

  /** An error response is kept open until now, because it is returned if no retry can start. */
  void retryStarts() {
    discardLast();
  }

  private synchronized void discardLast() {
    if (last != null && !lastIsDiscarded) {
      lastIsDiscarded = true;
      last.discard(call.engine().rules);
    }
  }

  void succeeded() {
    succeeded = true;
    series.succeeded();
  }

  void close(@Nullable Object result) {
    if (last != null && !Causes.isSame(last.failure(), result)) {
      discardLast();
    }
    if (last != null && !succeeded) {
      series.gaveUp();
    }
  }
}
