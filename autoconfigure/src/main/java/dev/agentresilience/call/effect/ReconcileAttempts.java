package dev.agentresilience.call.effect;

import dev.agentresilience.Failure;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.Invocation;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Invokes a tool's reconcile method once the server and the operators allow it, and retries it. If
 * there is no time for that, or it fails for good, it has found nothing.
 */
final class ReconcileAttempts implements AttemptOwner {
  private static final long PAUSE_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Call call;
  private final Domain domain;
  private final Reconciler reconciler;
  private final Next next;
  private int failures;
  private @Nullable Throwable lastFailure;

  @FunctionalInterface
  interface Next {
    Step after(Reconciliation<?> found, @Nullable Throwable failure);
  }

  ReconcileAttempts(Call call, Reconciler reconciler, Next next) {
    this.call = call;
    domain = call.domain();
    this.reconciler = reconciler;
    this.next = next;
  }

  Step begin() {
    return attemptAfter(0);
  }

  private Step attemptAfter(long backoffNanos) {
    long wait =
        Math.max(
            Math.max(backoffNanos, domain.isPaused() ? PAUSE_POLL_NANOS : 0),
            reconciler.nanosUntilServerAllows());
    if (wait <= 0) {
      return reconciler.attempt(this);
    }
    return wait >= call.nanosLeft()
        ? foundNothing()
        : call.sleep("reconcile", wait, this::begin, this::foundNothing);
  }

  private Step foundNothing() {
    return next.after(Reconciliation.unknown(), lastFailure);
  }

  @Override
  public Step admitted(Attempt attempt) {
    return attempt.start(Long.MAX_VALUE);
  }

  @Override
  public @Nullable Object invoke(Invocation invocation) throws Throwable {
    return invocation.reconcile();
  }

  @Override
  public Step succeeded(Call call, @Nullable Object value) {
    Reconciliation<?> found =
        value instanceof Reconciliation<?> given ? given : Reconciliation.unknown();
    if (found.status() == Reconciliation.Status.UNKNOWN) {
      reconciler.noteThatItCannotTell();
    }
    return next.after(found, null);
  }

  @Override
  public Step failed(Call call, AttemptFailure failure) {
    lastFailure = failure.asThrowable();
    reconciler.noteServerWait(failure);
    if (failure.verdict().kind() == Failure.Kind.PERMANENT && !failure.verdict().retryable()) {
      reconciler.noteThatItCannotTell();
    }
    if (++failures > 1) {
      domain.budget().spend();
    }
    boolean retries =
        failure.verdict().retryable()
            && (!failure.isSpent() || domain.settings().retry().nested())
            && failures < domain.settings().retry().maxAttempts()
            && !call.isStopped()
            && call.nanosLeft() > 0
            && call.payForRetry();
    return retries
        ? attemptAfter(domain.retries().delayNanos(failures, failure.verdict().serverWait()))
        : foundNothing();
  }
}
