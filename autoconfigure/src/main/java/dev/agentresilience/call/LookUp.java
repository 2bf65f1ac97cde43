package dev.agentresilience.call;

import dev.agentresilience.Reconciliation;
import org.jspecify.annotations.Nullable;

/** Runs a tool's reconcile method. One that fails or times out has found nothing. */
final class LookUp implements AttemptOwner {
  private final Call call;
  private final Next next;

  @FunctionalInterface
  interface Next {
    Step after(Reconciliation<?> found, @Nullable Throwable failure);
  }

  private LookUp(Call call, Next next) {
    this.call = call;
    this.next = next;
  }

  static Step run(Call call, Code reconcile, Next next) {
    return new Attempt(call, new LookUp(call, next), reconcile, Math.max(1, call.attempts()))
        .admitted();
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
  public Step failed(Setback setback) {
    return next.after(Reconciliation.unknown(), setback.asThrowable());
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
