package dev.agentresilience.call;

import dev.agentresilience.Reconciliation;
import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs a tool's reconcile method, once the server and the operators allow it. One that has no time
 * to wait for that, or that fails for good, has found nothing.
 */
final class ReconcileAttempt implements AttemptOwner {
  private static final long PAUSE_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Call call;
  private final Domain domain;
  private final AttemptTarget reconcile;
  private final Runnable beforeEachTry;
  private final Next next;
  private int failures;
  private @Nullable Throwable lastFailure;

  @FunctionalInterface
  interface Next {
    Step after(Reconciliation<?> found, @Nullable Throwable failure);
  }

  private ReconcileAttempt(Call call, AttemptTarget reconcile, Runnable beforeEachTry, Next next) {
    this.call = call;
    domain = call.domain();
    this.reconcile = reconcile;
    this.beforeEachTry = beforeEachTry;
    this.next = next;
  }

  static Step run(Call call, AttemptTarget reconcile, Next next) {
    return run(call, reconcile, () -> {}, next);
  }

  static Step run(Call call, AttemptTarget reconcile, Runnable beforeEachTry, Next next) {
    return new ReconcileAttempt(call, reconcile, beforeEachTry, next).askAfter(0);
  }

  private Step askAfter(long backoffNanos) {
    boolean paused = domain.pause.pause() != null;
    long cooldown = Timekeeper.nanosOf(domain.quota.status().cooldown());
    long wait =
        Math.max(
            Math.max(backoffNanos, paused ? PAUSE_POLL_NANOS : 0),
            Math.max(cooldown, call.serverWaitLeft()));
    if (wait <= 0) {
      beforeEachTry.run();
      return new Attempt(call, this, reconcile, Math.max(1, call.attempts())).admitted();
    }
    if (wait >= call.nanosLeft()) {
      return foundNothing();
    }
    return call.waitFor(
        "reconcile",
        call.engine().time.sleep(wait),
        (woken, cancelled) -> cancelled == null ? askAfter(0) : foundNothing());
  }

  private Step foundNothing() {
    return next.after(Reconciliation.unknown(), lastFailure);
  }

  @Override
  public Step admitted(Attempt attempt) {
    return attempt.start(Long.MAX_VALUE);
  }

  @Override
  public Step succeeded(@Nullable Object value) {
    return next.after(
        value instanceof Reconciliation<?> found ? found : Reconciliation.unknown(), null);
  }

  @Override
  public Step failed(AttemptFailure failure) {
    lastFailure = failure.asThrowable();
    AttemptAccounting.passOnServerWait(call, failure);
    if (++failures > 1) {
      domain.budget.spend();
    }
    boolean retries =
        failure.verdict().retryable()
            && (!failure.isSpent() || domain.settings.retry().nested())
            && failures < domain.settings.retry().maxAttempts()
            && !call.isStopped()
            && call.nanosLeft() > 0
            && domain.budget.hasBalance()
            && (call.run == null || call.run.admitRetry());
    return retries
        ? askAfter(domain.retries.delayNanos(failures, failure.verdict().serverWait()))
        : foundNothing();
  }

  @Override
  public boolean isStopped() {
    return call.isStopped();
  }

  @Override
  public boolean holdsThread() {
    return call.holdsThread();
  }
}
