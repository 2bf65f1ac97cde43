package dev.agentresilience.test.harness;

import dev.agentresilience.call.AsyncAttempt;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallInterceptor;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.run.Run;
import dev.agentresilience.task.attempt.RunningAttempt;
import dev.agentresilience.test.harness.Activities.Activity;
import dev.agentresilience.test.harness.Activities.Kind;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Tells the clock what each call is doing, and lets no call of a dead process go on. */
final class CallTracker implements CallInterceptor {
  private final SkippingClock clock;
  private final Activities activities;
  private final Lifetime lifetime;
  private final FaultPlan plan;
  private final FaultInjector injector;
  private final Map<Call, Activity> calls = new ConcurrentHashMap<>();
  private final Map<Attempt, Activity> attempts = new ConcurrentHashMap<>();

  CallTracker(SkippingClock clock, Lifetime lifetime, FaultPlan plan) {
    this.clock = clock;
    this.lifetime = lifetime;
    this.plan = plan;
    activities = clock.activities();
    injector = new FaultInjector(plan, lifetime, clock);
  }

  @Override
  public CallStage stageFor(ToolSpec spec) {
    plan.register(spec.name());
    return this::enter;
  }

  private Step enter(Call call) {
    lifetime.crashIfRecordIsAwaited();
    lifetime.requireLiveProcess();
    int process = lifetime.process();
    Activity activity = begin(call);
    calls.put(call, activity);
    call.onExit(
        (same, result) -> {
          if (call.place() == null && call.parent() == null) {
            // Outside a durable run no record follows the call.
            lifetime.crashIfRecordIsAwaited();
          }
          calls.remove(call);
          activity.end();
          if (lifetime.process() != process) {
            throw new ProcessCrashedError();
          }
          return call.finish(result);
        });
    return call.proceed();
  }

  private Activity begin(Call call) {
    Activity onThread = activities.on(Thread.currentThread());
    Activity caller = callerOf(call);
    boolean isDetached = onThread == null && caller == null && !lifetime.isTestsThread();
    Activity activity =
        activities.begin(isDetached ? Kind.DETACHED_CALL : Kind.CALL, onThread, caller);
    if (call.spec().style() == ReturnStyle.BLOCKING) {
      activity.runsOn(Thread.currentThread());
    }
    return activity;
  }

  /** The body or the task's worker whose context the call has, on whichever thread. */
  private @Nullable Activity callerOf(Call call) {
    Attempt parent = call.parent();
    if (parent != null) {
      return attempts.get(parent);
    }
    Run run = call.run();
    return run != null && run.taskAttempt() instanceof RunningAttempt task
        ? activities.jobOn(task.cancellation().bodysThread())
        : null;
  }

  @Override
  public @Nullable Object invoke(Attempt attempt, Invocation code) throws Throwable {
    Activity body =
        activities.begin(
            Kind.BODY, calls.get(attempt.call()), activities.on(Thread.currentThread()));
    attempts.put(attempt, body);
    if (attempt.target().style() != ReturnStyle.BLOCKING) {
      AsyncAttempt async = AsyncAttempt.current();
      body.onCrash(() -> async.abort(new ProcessCrashedError()));
    }
    body.runsOn(Thread.currentThread());
    try {
      lifetime.requireLiveProcess();
      return injector.invoke(attempt, code);
    } finally {
      body.runsOn(null);
    }
  }

  @Override
  public void leftBehind(Attempt attempt) {
    Activity body = attempts.get(attempt);
    Activity call = calls.get(attempt.call());
    if (body != null && call != null) {
      body.leave(call);
    }
  }

  @Override
  public void ended(Attempt attempt) {
    Activity body = attempts.remove(attempt);
    if (body != null) {
      body.end();
    }
  }

  @Override
  public void waits(Call call, CompletableFuture<?> wait) {
    clock.noteWait(wait, calls.get(call));
  }
}
