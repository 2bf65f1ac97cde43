package dev.agentresilience.call.driver;

import dev.agentresilience.call.AsyncContext;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.CapturedContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.Invocation;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits without a thread. */
public final class AsyncDriver {
  private final Call call;
  private final Step.Source source;
  private final Runnable whenDone;
  private volatile @Nullable Await<?> waitingFor;
  private volatile boolean cancelled;

  public AsyncDriver(Call call, Step.Source source, Runnable whenDone) {
    this.call = call;
    this.source = source;
    this.whenDone = whenDone;
  }

  public static CompletableFuture<@Nullable Object> future(CallPlan plan, Invocation invocation) {
    CallerContext caller = plan.contexts().current();
    CapturedContext captured =
        CapturedContext.capture(PropagatedContext.from(plan.contexts(), caller));
    Call call = new Call(plan, invocation, caller, new AsyncContext(captured, null));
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
                call.discard(call.value());
              }
            });
    // A caller also gives up by completing the future itself, as orTimeout does.
    result.whenComplete((value, failure) -> driver.cancel());
    boolean inTransaction = plan.wouldJoinThreadsTransaction();
    driver.resume(() -> call.begin(inTransaction));
    return result;
  }

  public void cancel() {
    cancelled = true;
    source.abandon();
    Await<?> await = waitingFor;
    if (await != null) {
      await.cancel();
    }
  }

  /** Takes the next decision on this thread, in the caller's context. */
  public void resume(Supplier<Step> decision) {
    try (CapturedContext.Entered ignored = enterContext()) {
      Step step = decide(decision);
      while (step instanceof Await<?> await && await.future().isDone()) {
        step =
            decide(
                () -> {
                  // One that timed out before its start gives its permit back only by starting.
                  await.start();
                  return await.resume();
                });
      }
      drive(step);
    }
  }

  private Step decide(Supplier<Step> decision) {
    try {
      return decision.get();
    } catch (RuntimeException | Error error) {
      return source.onInternalError(error);
    }
  }

  /** Without the caller's thread-locals no body may start, but the call must still end. */
  private CapturedContext.Entered enterContext() {
    try {
      return call.context().enter();
    } catch (RuntimeException | Error fault) {
      call.loseContext(fault);
      return call.context().enterWithoutThreadLocals();
    }
  }

  void drive(Step step) {
    if (!(step instanceof Await<?> await)) {
      whenDone.run();
      return;
    }
    waitingFor = await;
    await
        .future()
        .whenComplete(
            (value, failure) -> {
              if (await.endsOnSharedThread()) {
                call.plan().threads().resume(() -> resume(await::resume));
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
