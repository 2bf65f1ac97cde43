package dev.agentresilience.call;

import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.metrics.CallMeters;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.call.threads.CallThreads;
import dev.agentresilience.call.threads.Shutdown;
import dev.agentresilience.call.threads.Watchdog;
import dev.agentresilience.time.Timekeeper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What all calls of one tool have in common. It is made at start-up.
 *
 * @param stages outermost first; the last makes the attempts
 * @param instantStages whether all of them are {@linkplain CallStage#isInstant instant}
 * @param interceptor null outside a test
 */
public record CallPlan(
    ToolSpec spec,
    Domain domain,
    List<CallStage> stages,
    boolean instantStages,
    AttemptClassifier classifier,
    FailureReporter failures,
    CallMeters meters,
    ToolCosts costs,
    CallerContexts contexts,
    Timekeeper time,
    Watchdog watchdog,
    CallThreads threads,
    Shutdown shutdown,
    @Nullable CallInterceptor interceptor) {

  /** An attempt on another thread is outside the caller's transaction anyway. */
  public boolean wouldJoinThreadsTransaction() {
    ToolSpec.CallersTransaction transaction = spec.transaction();
    return transaction != null && !domain.isolated() && transaction.isOnThisThread();
  }

  CallPlan in(Domain narrowed) {
    return new CallPlan(
        spec,
        narrowed,
        stages,
        instantStages,
        classifier,
        failures,
        meters,
        costs,
        contexts,
        time,
        watchdog,
        threads,
        shutdown,
        interceptor);
  }
}
