package dev.agentresilience.call;

import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Waits on the caller's thread. */
final class BlockingDriver {
  private BlockingDriver() {}

  static @Nullable Object call(GuardedOperation operation, Invocation invocation) throws Throwable {
    Call call = new Call(operation, invocation, CallerContext.current(operation.engine), null);
    try {
      Step step = call.begin(operation.wouldJoinThreadsTransaction());
      while (step != Step.End.DONE) {
        if (step instanceof Attempt attempt) {
          step = attempt.runHere();
        } else if (waitFor((Await<?>) step, call)) {
          step = ((Await<?>) step).resume();
        } else {
          break;
        }
      }
    } catch (RuntimeException | Error fault) {
      call.onInternalError(fault);
    }
    return call.result();
  }

  /** False where the caller was interrupted and has left an effect to finish without it. */
  private static boolean waitFor(Await<?> await, Call call) {
    await.start();
    try {
      await.future.get();
    } catch (ExecutionException | CancellationException seenOnResuming) {
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      call.abandon();
      await.cancel();
      if (await.kind == Await.Kind.EFFECT) {
        call.detachCaller();
        new AsyncDriver(call, call, call::discardResult).drive(await);
        return false;
      }
    }
    return true;
  }
}
