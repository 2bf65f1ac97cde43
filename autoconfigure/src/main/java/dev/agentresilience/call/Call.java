package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.CapturedContext;
import dev.agentresilience.call.context.FailureListener;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.metrics.CallOutcome;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.journal.Place;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.TaskAttempt;
import dev.agentresilience.scope.Share;
import io.micrometer.observation.Observation;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of a tool. It goes in through the stages of its {@link CallPlan}, and always comes out
 * through {@link #finish}.
 */
public final class Call implements Step.Source {
  private CallPlan plan;
  private final Invocation invocation;
  private final @Nullable Attempt parent;
  private final @Nullable Run run;
  private final @Nullable PropagatedContext propagated;
  final boolean isOnParentsThread;
  final long started;
  final long deadline;

  private byte nextStage;
  private @Nullable Place place;
  private @Nullable Exits exits;
  private @Nullable CallResult result;
  private int attempts;
  private long answered = -1;
  private boolean holdsThread;
  private boolean inTransaction;

  private EffectGuard effect = EffectGuard.NONE;
  private @Nullable Observation observation;
  private long inputTokens;
  private volatile @Nullable AsyncContext async;
  private @Nullable Run runOfNested;
  private @Nullable String operationId;

  private volatile boolean abandoned;
  private volatile @Nullable Throwable contextFault;
  private volatile boolean emitted;
  private volatile boolean calledAnEffect;
  private volatile boolean hadAmbiguousAttempt;

  private record Exits(CallStage.Exit newest, @Nullable Exits older) {}

  /**
   * Starts the call's clock.
   *
   * @param async null for a call that holds its caller's thread
   */
  public Call(
      CallPlan plan,
      Invocation invocation,
      @Nullable CallerContext caller,
      @Nullable AsyncContext async) {
    this.plan = plan;
    this.invocation = invocation;
    holdsThread = async == null;
    parent = Attempt.in(caller);
    propagated = caller == null ? null : caller.propagated();
    Run open = caller == null ? null : caller.run();
    run = open == null && parent != null ? parent.call.runOfNested() : open;
    place = run == null ? null : Place.in(run.journal(), caller == null ? null : caller.place());
    isOnParentsThread = parent != null && parent.isOnThisThread();
    started = now();
    deadline = Math.min(started + plan.domain().totalNanos(), outerLimit());
    // A plain call is spared the volatile write.
    if (async != null) {
      this.async = async;
    }
  }

  /** Enters the first stage. */
  public Step begin(boolean wouldJoinTransaction) {
    inTransaction = wouldJoinTransaction;
    return proceed();
  }

  /** Enters the next stage. */
  public Step proceed() {
    return plan.stages().get(nextStage++).enter(this);
  }

  /** Enters the last stage anew, for a call that had to wait before any body started. */
  public Step restartAttempts() {
    attempts = 0;
    nextStage--;
    return proceed();
  }

  public void onExit(CallStage.Exit exit) {
    exits = new Exits(exit, exits);
  }

  /** Takes the result through the exits that are left, and then to the caller. */
  public Step finish(CallResult outcome) {
    Exits left = exits;
    if (left != null) {
      exits = left.older();
      try {
        return left.newest().exit(this, outcome);
      } catch (RuntimeException | Error error) {
        // The error replaces the result, which the effect's own exit may not have stored yet.
        if (outcome instanceof CallResult.Value value) {
          effect.succeededLate(value.value());
        }
        throw error;
      }
    }
    boolean isReported = result != null;
    result = outcome;
    if (!isReported) {
      report(outcome);
    }
    return Step.End.DONE;
  }

  private void report(CallResult ending) {
    if (ending instanceof CallResult.Failed failed) {
      plan.failures().report(this, failed);
    }
    if (place != null) {
      place.noteAttempts(attempts);
      Throwable thrown = failure();
      if (thrown != null) {
        place.journal().callFailed(thrown);
      }
    }
    TimelineRecorder.callEnded(this, ending.outcome());
    boolean justAnswered = isPlain() && answered >= 0 && ending.outcome() == CallOutcome.SUCCESS;
    plan.meters().called(ending.outcome(), (justAnswered ? answered : now()) - started);
  }

  @Override
  public Step onInternalError(Throwable error) {
    boolean bodyRan = attempts > 0;
    try {
      effect.onInternalError();
      return finish(
          new CallResult.Failed(
              AttemptFailure.fault(error, bodyRan), CallOutcome.FAILURE, bodyRan));
    } catch (RuntimeException | Error next) {
      // This ends, because nothing on the way out is tried twice.
      Causes.suppress(error, next);
      return onInternalError(error);
    }
  }

  /** What the finished call throws, or null where it returns {@link #value}. */
  public @Nullable Throwable failure() {
    return result instanceof CallResult.Failed failed ? failed.failure().thrown() : null;
  }

  public @Nullable Object value() {
    if (result instanceof CallResult.Failed failed) {
      return failed.failure().returned() ? failed.failure().failure() : null;
    }
    return ((CallResult.Value) requireNonNull(result)).value();
  }

  /** Closes a response that no caller will see. */
  public void discard(@Nullable Object response) {
    plan.classifier().discard(invocation().resultBehind(response));
  }

  /** A wait that the caller's leaving ends, and the shutdown too unless a running body needs it. */
  <T> Step waitFor(String what, CompletableFuture<T> wait, Await.Next<T> next) {
    TimelineRecorder.waitBegins(this, what, wait);
    CallInterceptor interceptor = plan.interceptor();
    if (interceptor != null) {
      interceptor.waits(this, wait);
    }
    if (contextFault != null) {
      wait.cancel(false);
    } else if (parent == null) {
      plan.shutdown().cancelAtShutdown(wait);
    }
    return new Await<>(Await.Kind.DELAY, wait, next);
  }

  /** Waits as {@link #waitFor} does. The timeline shows it under that name. */
  public Step sleep(String what, long nanos, Supplier<Step> then, Supplier<Step> ifCancelled) {
    return waitFor(
        what,
        plan.time().sleep(nanos),
        (woken, cancelled) -> cancelled == null ? then.get() : ifCancelled.get());
  }

  @Override
  public void abandon() {
    abandoned = true;
  }

  public boolean isAbandoned() {
    return abandoned;
  }

  /** Stops a call whose caller still waits, but whose thread-locals cannot be set. */
  public void loseContext(Throwable fault) {
    contextFault = fault;
  }

  @Nullable Throwable contextFault() {
    return contextFault;
  }

  public boolean isStopped() {
    return abandoned
        || contextFault != null
        || (holdsThread && Thread.currentThread().isInterrupted())
        || (run != null && run.isStopped());
  }

  boolean holdsThread() {
    return holdsThread;
  }

  /** Lets an interrupted caller go while the effect that it started is still being recorded. */
  public void releaseThread() {
    holdsThread = false;
  }

  /** Returns the number of the attempt that is about to be made. */
  public int countAttempt() {
    return ++attempts;
  }

  /** Counts a retry or a hedge against the run, unless the domain or the run cannot afford it. */
  public boolean payForRetry() {
    return domain().budget().hasBalance() && (run == null || run.admitRetry());
  }

  public int attempts() {
    return attempts;
  }

  public long now() {
    return plan.time().nanos();
  }

  public long startedNanos() {
    return started;
  }

  public long nanosLeft() {
    return deadline - now();
  }

  long outerLimit() {
    return Math.min(
        parent == null ? Long.MAX_VALUE : parent.limitForNested(),
        run == null ? Long.MAX_VALUE : run.deadline());
  }

  /**
   * What waiting must leave for an attempt: its whole timeout, or else half of the call's time. A
   * retry does with half of that, or none could follow a timeout in a call of two attempts' time.
   */
  private long leastNanos(boolean retry) {
    long first = Math.max(0, Math.min(domain().attemptNanos(), (deadline - started) / 2));
    return retry ? first / 2 : first;
  }

  boolean hasTooLittleTime() {
    return nanosLeft() <= leastNanos(attempts > 1);
  }

  /** Only a limit from outside, or a wait for a record, can use up a first attempt's time. */
  public boolean hasTimeForAttempt() {
    return (attempts > 1 || spec().hasEffect()) ? !hasTooLittleTime() : deadline > started;
  }

  public long longestBackoff() {
    return Math.min(nanosLeft() - leastNanos(true), invocation.maxWaitNanos());
  }

  long longestQueueing() {
    return Math.max(0, Math.min(nanosLeft() - leastNanos(attempts > 1), invocation.maxWaitNanos()));
  }

  /**
   * Whether it is nothing but its first attempt. The two then share their readings of the clock,
   * each of which is a fifteenth of such a call.
   */
  boolean isPlain() {
    return attempts == 1 && plan.instantStages() && async == null;
  }

  long noteAnswer() {
    answered = now();
    return answered;
  }

  public CallPlan plan() {
    return plan;
  }

  public ToolSpec spec() {
    return plan.spec();
  }

  /** From now on {@link #domain} is the domain as this call's tenant sees it. */
  public void narrowTo(Share share) {
    plan = plan.in(plan.domain().narrowedTo(share));
  }

  public Domain domain() {
    return plan.domain();
  }

  public Invocation invocation() {
    return invocation;
  }

  /** The attempt whose code made this call. */
  public @Nullable Attempt parent() {
    return parent;
  }

  public @Nullable Run run() {
    return run;
  }

  /** Where it is, and so the calls in its body; null outside a durable run. */
  public @Nullable Place place() {
    return place;
  }

  public void moveTo(Place own) {
    place = own;
  }

  /** Null outside a task. */
  public @Nullable TaskAttempt taskAttempt() {
    return run == null ? null : run.taskAttempt();
  }

  public @Nullable String runId() {
    return run == null ? null : run.id();
  }

  /** A step of the call always runs on its caller's thread or in its caller's context. */
  public @Nullable String tenant() {
    return plan.contexts().tenant();
  }

  @Nullable PropagatedContext propagated() {
    return propagated;
  }

  public boolean isInConversation() {
    return PropagatedContext.listenerOf(propagated) != null;
  }

  /** Null unless a model has made this very call. */
  public @Nullable ModelToolCallContext modelCall() {
    FailureListener listener = PropagatedContext.listenerOf(propagated);
    ModelToolCallContext model = listener == null ? null : listener.modelCall();
    return model != null && model.is(spec(), parent) ? model : null;
  }

  public boolean isInTransaction() {
    return inTransaction;
  }

  public EffectGuard effect() {
    return effect;
  }

  public void guardEffectBy(EffectGuard guard) {
    effect = guard;
  }

  /** The observation in whose scope the attempts run. */
  public @Nullable Observation observation() {
    return observation;
  }

  public void observeIn(Observation started) {
    observation = started;
  }

  long inputTokens() {
    return inputTokens;
  }

  public void estimateInputTokens(long tokens) {
    inputTokens = tokens;
  }

  /** Whether a call nested in this one was to a tool with an effect. */
  boolean hasCalledAnEffect() {
    return calledAnEffect;
  }

  public void noteNestedEffect() {
    calledAnEffect = true;
  }

  /** Whether an attempt has failed in a way that does not prove that it did nothing. */
  public boolean hadAmbiguousAttempt() {
    return hadAmbiguousAttempt;
  }

  void noteAmbiguousAttempt() {
    hadAmbiguousAttempt = true;
  }

  /** Whether a stream's subscriber has had an element, after which nothing may start again. */
  public boolean hasEmitted() {
    return emitted;
  }

  void noteEmitted() {
    emitted = true;
  }

  /**
   * A blocking call first asks for it on its caller's thread, and only when it has to leave that.
   */
  public CapturedContext context() {
    AsyncContext known = async;
    if (known == null) {
      known = new AsyncContext(CapturedContext.capture(plan.contexts().propagate()), null);
      async = known;
    }
    return known.context();
  }

  AsyncContext.Publishers publishers() {
    return requireNonNull(requireNonNull(async).publishers());
  }

  public synchronized String operationId() {
    if (operationId == null) {
      operationId = UUID.randomUUID().toString();
    }
    return operationId;
  }

  private synchronized Run runOfNested() {
    if (runOfNested == null) {
      runOfNested = plan.contexts().runs().openInCall(tenant(), started);
    }
    return runOfNested;
  }
}
