package dev.agentresilience.call.stage;

import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.run.TaskAttempt;

/**
 * In a task, asks the store whether the run has been cancelled, for calls that cost too much to
 * wait for the worker's next poll. It also keeps a cancellation from interrupting an effect, whose
 * outcome would then be unknown.
 */
public final class CancellationStage implements CallStage {

  @Override
  public Step enter(Call call) {
    TaskAttempt attempt = call.taskAttempt();
    if (attempt == null) {
      return call.proceed();
    }
    return Await.store(
        attempt.stopIfCancelled(),
        (asked, unreachable) -> {
          if (call.spec().hasEffect()) {
            if (unreachable != null) {
              return call.finish(
                  CallResult.rejected(Rejections.storeUnavailable(call, unreachable)));
            }
            attempt.effectBegins();
            call.onExit(
                (same, result) -> {
                  attempt.effectEnded();
                  return call.finish(result);
                });
          }
          return call.isStopped()
              ? call.finish(CallResult.rejected(Rejections.stopped(call, true)))
              : call.proceed();
        });
  }
}
