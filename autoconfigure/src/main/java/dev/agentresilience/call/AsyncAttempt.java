package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.CapturedContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Causes;
import io.micrometer.observation.Observation;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * An attempt that no thread of the call waits in: it runs on a worker, or is a future or a
 * publisher. It has two ends, which a timeout tears apart: when the call stops waiting for it, and
 * when the body really ends.
 */
public final class AsyncAttempt {
  private final Attempt attempt;
  private final Call call;
  private final CallPlan plan;
  private final CapturedContext context;
  private final boolean onWorker;
  private final CompletableFuture<BodyResult> awaited = new CompletableFuture<>();

  private boolean invoking = true;
  private boolean decided;
  private boolean stopped;
  private boolean bodyIsLost;
  private @Nullable BodyResult bodyResult;
  private @Nullable Runnable stopper;
  private @Nullable Future<?> lossTimer;

  private record BodyResult(@Nullable Object value, @Nullable Throwable thrown) {}

  AsyncAttempt(Attempt attempt) {
    this.attempt = attempt;
    call = attempt.call;
    plan = call.plan();
    context = call.context().within(attempt);
    onWorker = attempt.target.style() == ReturnStyle.BLOCKING || attempt.isIsolated();
  }

  Step await() {
    awaited.whenComplete(
        (ended, cancelled) -> {
          if (cancelled != null) {
            attempt.cancel(onWorker);
            stop();
          }
        });
    Await.Kind kind = attempt.hasEffect() ? Await.Kind.EFFECT : Await.Kind.BODY;
    return new Await<>(
            kind,
            awaited,
            (ended, cancelled) ->
                ended == null
                    ? attempt.cancelled()
                    : attempt.classifyAndConclude(ended.value(), ended.thrown()))
        .startedBy(this::start);
  }

  private void start() {
    if (!onWorker) {
      invoke();
      return;
    }
    try {
      plan.threads().run(attempt.target, this::invoke);
    } catch (RuntimeException | OutOfMemoryError noThread) {
      ended(null, noThread);
      invoked();
    }
  }

  private void invoke() {
    try (CapturedContext.Entered ignored = context.enter()) {
      if (attempt.enter()) {
        try {
          listenTo(attempt.invoke());
        } finally {
          attempt.exit();
        }
      } else {
        ended(null, new CancellationException());
      }
    } catch (Throwable thrown) {
      ended(null, thrown);
    }
    invoked();
  }

  private void listenTo(@Nullable Object returned) {
    ReturnStyle style = attempt.target.style();
    if (style == ReturnStyle.BLOCKING) {
      ended(returned, null);
    } else if (returned == null) {
      throw new NullPointerException(
          "A method of tool "
              + call.spec().name()
              + " returned null in place of a future or a publisher");
    } else if (style == ReturnStyle.FUTURE || style == ReturnStyle.CALLBACKS) {
      listenToStage((CompletionStage<?>) returned);
    } else {
      call.publishers().subscribe(returned, this);
    }
  }

  /** Cancelling a future seldom stops its work, and would hide how an effect ended. */
  private void listenToStage(CompletionStage<?> stage) {
    stage.whenComplete(this::ended);
    if (!attempt.hasEffect()) {
      stopBy(() -> stage.toCompletableFuture().cancel(true));
    }
  }

  /** Says how to stop the body. If that is already due, it happens now. */
  public void stopBy(Runnable stop) {
    synchronized (this) {
      stopper = stop;
      if (!stopped) {
        return;
      }
    }
    stop();
  }

  private void stop() {
    Runnable stop;
    synchronized (this) {
      stopped = true;
      stop = stopper;
      stopper = null;
    }
    if (stop != null) {
      try {
        stop.run();
      } finally {
        ended(null, new CancellationException());
      }
    }
  }

  /** Ends the attempt with this failure, whatever its body is doing. */
  public void abort(Throwable failure) {
    ended(null, failure);
    stop();
  }

  /** Called on the timer's thread. */
  void timedOut() {
    if (attempt.owner.holdsThread(call)) {
      giveUpWaiting();
    } else {
      plan.threads().resume(this::giveUpWaiting);
    }
  }

  private void giveUpWaiting() {
    // Cancelling a publisher need not stop its work either, and would hide how an effect ended.
    boolean followed = attempt.target.style() != ReturnStyle.BLOCKING && attempt.hasEffect();
    synchronized (this) {
      if (decided) {
        return;
      }
      decided = true;
      if (followed) {
        lossTimer =
            plan.time()
                .schedule(
                    call.deadline - plan.time().nanos(),
                    () -> plan.threads().resume(this::stopWaitingForBody));
      }
    }
    try {
      if (!followed) {
        stop();
      }
    } finally {
      awaited.complete(new BodyResult(null, new CancellationException()));
    }
  }

  /** An effect that never ends must not keep its permit and its lease, but it may still happen. */
  private void stopWaitingForBody() {
    BodyResult lost = new BodyResult(null, new TimeoutException());
    boolean stillInvoking;
    synchronized (this) {
      if (bodyResult != null) {
        return;
      }
      bodyResult = lost;
      bodyIsLost = true;
      stillInvoking = invoking;
      attempt.tellEffect(EffectGuard.BodyEvent.LOST);
    }
    try {
      stop();
    } finally {
      if (!stillInvoking) {
        finish(lost);
      }
    }
  }

  /** The body has delivered its result. */
  public void ended(@Nullable Object value, @Nullable Throwable thrown) {
    BodyResult result =
        new BodyResult(
            value,
            thrown == null || attempt.target.style() == ReturnStyle.BLOCKING
                ? thrown
                : Causes.unwrap(thrown));
    boolean first;
    boolean stillInvoking;
    boolean foundAgain;
    synchronized (this) {
      first = bodyResult == null;
      // All that a publisher can report by now is our own cancellation.
      foundAgain = bodyIsLost && attempt.target.style() == ReturnStyle.FUTURE;
      stillInvoking = invoking;
      if (first) {
        bodyResult = result;
      }
    }
    if (!first) {
      late(result);
      if (foundAgain) {
        attempt.tellEffect(EffectGuard.BodyEvent.LOST_ONE_ENDED);
      }
    } else if (!stillInvoking) {
      finish(result);
    }
  }

  /**
   * The call goes on only once the thread has left the body, and so can no longer be interrupted.
   */
  private void invoked() {
    BodyResult result;
    synchronized (this) {
      invoking = false;
      result = bodyResult;
    }
    if (result != null) {
      finish(result);
    }
  }

  private void finish(BodyResult result) {
    boolean inTime;
    synchronized (this) {
      inTime = !decided;
      decided = true;
      if (lossTimer != null) {
        lossTimer.cancel(false);
      }
    }
    if (!inTime) {
      late(result);
    }
    attempt.bodyEnded();
    if (inTime && !awaited.complete(result)) {
      late(result);
    }
  }

  private void late(BodyResult result) {
    if (result.thrown() == null) {
      attempt.lateResult(result.value());
    }
  }

  public PropagatedContext context() {
    return context.caller();
  }

  public @Nullable Observation observation() {
    return call.observation();
  }

  /** The one whose body this thread is invoking. */
  public static AsyncAttempt current() {
    return requireNonNull(
        requireNonNull(Attempt.in(CallerContext.onThisThread())).activity().async);
  }

  /** The context of whoever made the call. */
  public CapturedContext callersContext() {
    return call.context();
  }

  /** Whether an element of a stream may still be passed on. */
  public boolean acceptElement() {
    return attempt.acceptElement();
  }

  /** Starts the timeout of a gap in a stream, or pauses it. */
  public void expectElement(boolean expected) {
    if (attempt.target.isBody()) {
      plan.watchdog()
          .move(
              attempt,
              expected
                  ? Math.min(call.deadline, plan.time().nanos() + call.domain().attemptNanos())
                  : call.deadline);
    }
  }

  /** What the subscriber does with an element is no part of the attempt. */
  public void asCaller(Runnable delivery) {
    CurrentContext.Binding replaced = call.context().caller().bind();
    try {
      delivery.run();
    } finally {
      CurrentContext.restore(replaced);
    }
  }
}
