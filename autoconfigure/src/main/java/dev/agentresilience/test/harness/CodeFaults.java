package dev.agentresilience.test.harness;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.context.CodeInterceptor;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Runs the code of a step or a task as a fault would have it go. */
record CodeFaults(FaultPlan plan, Lifetime lifetime) implements CodeInterceptor {

  @Override
  public <T extends @Nullable Object> T step(String name, Callable<T> work) throws Exception {
    return run(GuardedCall.Kind.STEP, name, work);
  }

  @Override
  public <T extends @Nullable Object> T task(String name, Callable<T> body) throws Exception {
    return run(GuardedCall.Kind.TASK, name, body);
  }

  private <T extends @Nullable Object> T run(GuardedCall.Kind kind, String name, Callable<T> code)
      throws Exception {
    lifetime.crashIfRecordIsAwaited();
    lifetime.requireLiveProcess();
    FaultPlan.Taken fault = plan.take(kind, name);
    if (fault == null) {
      return code.call();
    }
    if (fault.kind() == FaultKind.FAILURE) {
      ReflectionUtils.rethrowException(requireNonNull(fault.failure()));
    } else if (fault.kind() == FaultKind.CRASH_BEFORE) {
      throw lifetime.crash();
    }
    T value = code.call();
    lifetime.requireLiveProcess();
    if (fault.kind() == FaultKind.CRASH_AFTER) {
      throw lifetime.crash();
    }
    lifetime.crashAtNextRecord();
    return value;
  }
}
