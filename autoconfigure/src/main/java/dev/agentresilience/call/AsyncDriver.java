package dev.agentresilience.call;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits without a thread. */
final class AsyncDriver {
  private final Call call;
  private final Driven driven;
  private final Runnable whenDone;
  private volatile @Nullable Await<?> waitingFor;
  private volatile boolean cancelled;

  /** A whole call, or one copy of a hedged attempt. */
  interface Driven {
    /** Nobody wants the result any more. */
    void abandon();

    /** Ends it after a fault in a decision, so that no caller waits for ever. */
    void onInternalError(Throwable fault);
  }

  AsyncDriver(Call call, Driven driven, Runnable whenDone) {
    this.call = call;
    this.driven = driven;
    this.whenDone = whenDone;
  }

  static CompletableFuture<@Nullable Object> future(
      GuardedOperation operation, Invocation invocation) {
    CallerContext context = CallerContext.current(operation.engine);
    Call call =
        new Call(
            operation,
            invocation,
            context,
            new AsyncContext(
                CapturedContext.capture(PropagatedContext.from(operation.engine, context)), null));
    CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
    AsyncDriver driver =
        new AsyncDriver(
            call,
            call,
            () -> {
              Throwable failure = call.failure();
              if (failure != null) {
                result.completeExceptionally(failure);
              } else if (!result.complete(call.value())) {
                call.discardResult();
              }
            });
    // A caller also gives up by completing the future itself, as orTimeout does.
    result.whenComplete((value, failure) -> driver.cancel());
    boolean inTransaction = operation.wouldJoinThreadsTransaction();
    driver.resume(() -> call.begin(inTransaction));
    return result;
  }

  void cancel() {
    cancelled = true;
    driven.abandon();
    Await<?> await = waitingFor;
    if (await != null) {
      await.cancel();
    }
  }

  /** Takes the next decision on this thread, in the caller's context. */
  void resume(Supplier<Step> decision) {
    try (CapturedContext.Entered ignored = enterContext()) {
      Step step;
      try {
        step = decision.get();
        while (step instanceof Await<?> await && await.future.isDone()) {
          // An attempt may time out before its start, which is still what gives its permit back.
          await.start();
          step = await.resume();
        }
      } catch (RuntimeException | Error fault) {
        driven.onInternalError(fault);
        step = Step.End.DONE;
      }
      drive(step);
    }
  }

  /** Without the caller's thread-locals no body may start, but the call must still end. */
  private CapturedContext.Entered enterContext() {
    try {
      return call.context().enter();
    } catch (RuntimeException | Error fault) {
      call.loseContext(fault);
      return call.context().enterFrameOnly();
    }
  }

  void drive(Step step) {
    if (!(step instanceof Await<?> await)) {
      whenDone.run();
      return;
    }
    waitingFor = await;
    await.future.whenComplete(
        (value, failure) -> {
          if (await.endsOnSharedThread()) {
            call.engine().threads.resume(() -> resume(await::resume));
          } else {
            resume(await::resume);
          }
        });
    if (cancelled) {
      await.cancel();
    }
    await.start();
  }
}
