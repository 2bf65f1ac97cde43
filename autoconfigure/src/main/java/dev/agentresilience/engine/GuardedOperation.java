package dev.agentresilience.engine;

import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.driver.AsyncDriver;
import dev.agentresilience.call.driver.BlockingDriver;
import dev.agentresilience.call.driver.ReactiveDriver;
import dev.agentresilience.call.spec.Invocation;
import org.jspecify.annotations.Nullable;

/** A guarded tool or model: the way in for each of its calls. */
public final class GuardedOperation {
  private final CallPlan plan;

  GuardedOperation(CallPlan plan) {
    this.plan = plan;
  }

  /** Makes one call, and returns what the tool's method does: a value, a future or a publisher. */
  public @Nullable Object call(Invocation invocation) throws Throwable {
    return switch (plan.spec().style()) {
      case BLOCKING -> BlockingDriver.call(plan, invocation);
      case FUTURE, CALLBACKS -> AsyncDriver.future(plan, invocation);
      case MONO, FLUX -> ReactiveDriver.publisher(plan, invocation);
    };
  }
}
