package dev.agentresilience.call.stage;

import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.threads.Shutdown;

/** Rejects a call that must not begin where it was made. */
public final class PreconditionsStage implements CallStage {
  private final Shutdown shutdown;

  public PreconditionsStage(Shutdown shutdown) {
    this.shutdown = shutdown;
  }

  @Override
  public boolean isInstant() {
    return true;
  }

  @Override
  public Step enter(Call call) {
    Attempt parent = call.parent();
    boolean stopped = call.isStopped();
    if (stopped || (parent == null && shutdown.hasBegun())) {
      return call.finish(CallResult.rejected(Rejections.stopped(call, stopped)));
    }
    if (call.isInTransaction() && call.spec().hasEffect()) {
      return call.finish(CallResult.rejected(Rejections.inTransaction(call)));
    }
    if (parent != null && parent.target().isBody()) {
      parent.call().domain().called(call.domain());
    }
    return call.proceed();
  }
}
