package dev.agentresilience.call;

import dev.agentresilience.context.CurrentContext;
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
final class AsyncAttempt {
  private final Attempt attempt;
  private final Call call;
  private final Engine engine;
  private final CapturedContext context;
  private final boolean onWorker;
  private final CompletableFuture<Ending> ending = new CompletableFuture<>();

  private boolean invoking = true;
  private boolean decided;
  private boolean stopped;
  private boolean writtenOff;
  private @Nullable Ending bodyEnding;
  private @Nullable Runnable stopper;
  private @Nullable Future<?> lastChance;

  private record Ending(@Nullable Object value, @Nullable Throwable thrown) {}

  AsyncAttempt(Attempt attempt) {
    this.attempt = attempt;
    call = attempt.call;
    engine = call.engine();
    context = call.context().within(attempt);
    onWorker = attempt.target.style() == ReturnStyle.BLOCKING || attempt.isIsolated();
  }

  Step await() {
    ending.whenComplete(
        (ended, cancelled) -> {
          if (cancelled != null) {
            attempt.cancel(onWorker);
            stop();
          }
        });
    Await.Kind kind = attempt.hasEffect() ? Await.Kind.EFFECT : Await.Kind.BODY;
    return new Await<>(
            kind,
            ending,
            (ended, cancelled) ->
                ended == null ? attempt.cancelled() : attempt.judge(ended.value(), ended.thrown()))
        .startedBy(this::start);
  }

  private void start() {
    if (!onWorker) {
      invoke();
      return;
    }
    try {
      engine.threads.run(attempt.target, this::invoke);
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
              + call.operation.spec.name()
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
  void stopBy(Runnable stop) {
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

  /** Called on the timer's thread. */
  void timedOut() {
    if (attempt.owner.holdsThread()) {
      giveUpWaiting();
    } else {
      engine.threads.resume(this::giveUpWaiting);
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
        lastChance =
            engine.time.schedule(
                call.deadline - engine.time.nanos(), () -> engine.threads.resume(this::writeOff));
      }
    }
    try {
      if (!followed) {
        stop();
      }
    } finally {
      ending.complete(new Ending(null, new CancellationException()));
    }
  }

  /** An effect that never ends must not keep its permit and its lease, but it may still happen. */
  private void writeOff() {
    Ending lost = new Ending(null, new TimeoutException());
    boolean stillInvoking;
    synchronized (this) {
      if (bodyEnding != null) {
        return;
      }
      bodyEnding = lost;
      writtenOff = true;
      stillInvoking = invoking;
      call.effect().bodyLost();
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
  void ended(@Nullable Object value, @Nullable Throwable thrown) {
    Ending result =
        new Ending(
            value,
            thrown == null || attempt.target.style() == ReturnStyle.BLOCKING
                ? thrown
                : Causes.unwrap(thrown));
    boolean first;
    boolean stillInvoking;
    boolean foundAgain;
    synchronized (this) {
      first = bodyEnding == null;
      // All that a publisher can report by now is our own cancellation.
      foundAgain = writtenOff && attempt.target.style() == ReturnStyle.FUTURE;
      stillInvoking = invoking;
      if (first) {
        bodyEnding = result;
      }
    }
    if (!first) {
      late(result);
      if (foundAgain) {
        call.effect().lostBodyEnded();
      }
    } else if (!stillInvoking) {
      finish(result);
    }
  }

  /**
   * The call goes on only once the thread has left the body, and so can no longer be interrupted.
   */
  private void invoked() {
    Ending result;
    synchronized (this) {
      invoking = false;
      result = bodyEnding;
    }
    if (result != null) {
      finish(result);
    }
  }

  private void finish(Ending result) {
    boolean inTime;
    synchronized (this) {
      inTime = !decided;
      decided = true;
      if (lastChance != null) {
        lastChance.cancel(false);
      }
    }
    if (!inTime) {
      late(result);
    }
    attempt.bodyEnded();
    if (inTime && !ending.complete(result)) {
      late(result);
    }
  }

  private void late(Ending result) {
    if (result.thrown() == null) {
      attempt.lateResult(result.value());
    }
  }

  PropagatedContext frame() {
    return context.frame();
  }

  @Nullable Observation observation() {
    return call.observation();
  }

  /** Whether an element of a stream may still be passed on. */
  boolean acceptElement() {
    return attempt.acceptElement();
  }

  /** Starts the timeout of a gap in a stream, or pauses it. */
  void expectElement(boolean expected) {
    if (attempt.target.isBody()) {
      engine.watchdog.move(
          attempt,
          expected
              ? Math.min(call.deadline, engine.time.nanos() + call.domain().attemptNanos)
              : call.deadline);
    }
  }

  /** What the subscriber does with an element is no part of the attempt. */
  void asCaller(Runnable delivery) {
    CurrentContext.Binding replaced = call.context().frame().bind();
    try {
      delivery.run();
    } finally {
      CurrentContext.bind(replaced);
    }
  }
}
