package dev.agentresilience.call.driver;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.spec.Invocation;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Waits on the caller's thread. */
public final class BlockingDriver {
  private BlockingDriver() {}

  public static @Nullable Object call(CallPlan plan, Invocation invocation) throws Throwable {
    Call call = new Call(plan, invocation, plan.contexts().current(), null);
    Step step;
    try {
      step = call.begin(plan.wouldJoinThreadsTransaction());
    } catch (RuntimeException | Error error) {
      step = call.onInternalError(error);
    }
    while (step != Step.End.DONE) {
      try {
        if (step instanceof Attempt attempt) {
          step = attempt.invokeOnThisThread();
        } else if (waitFor((Await<?>) step, call)) {
          step = ((Await<?>) step).resume();
        } else {
          break;
        }
      } catch (RuntimeException | Error error) {
        step = call.onInternalError(error);
      }
    }
    if (step instanceof Await<?> effect) {
      throw leaveEffect(effect, call);
    }
    Throwable failure = call.failure();
    if (failure != null) {
      throw failure;
    }
    return call.value();
  }

  /** False where the caller was interrupted and an effect must finish without it. */
  private static boolean waitFor(Await<?> await, Call call) {
    await.start();
    try {
      await.future().get();
    } catch (ExecutionException | CancellationException seenOnResuming) {
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      call.abandon();
      await.cancel();
      return !await.outlivesCaller();
    }
    return true;
  }

  private static OutcomeUnknownException leaveEffect(Await<?> await, Call call) {
    OutcomeUnknownException unknown = call.effect().unknownOutcome();
    call.releaseThread();
    new AsyncDriver(call, call, () -> call.discard(call.value())).drive(await);
    return unknown;
  }
}
