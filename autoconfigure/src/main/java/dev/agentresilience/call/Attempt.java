package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.ToolCall;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.EnclosingAttempt;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.journal.Place;
import dev.agentresilience.quota.Quota;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.TaskAttempt;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One invocation of a tool's body, a fallback or the reconcile method, under its deadline. */
public final class Attempt extends Admission implements Step, CallerContext, EnclosingAttempt {
  private static final Log log = LogFactory.getLog(Attempt.class);

  /** A body that heeds an interrupt has ended well within this. */
  private static final long HANGING_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  final AttemptOwner owner;
  final AttemptTarget target;
  private final int number;
  private long started;
  private @Nullable Thread thread;
  private boolean entered;
  private boolean interruptedByUs;
  private volatile boolean timedOut;
  private volatile boolean cancelled;
  private volatile boolean ended;
  private volatile @Nullable AttemptActivity activity;

  public Attempt(Call call, AttemptOwner owner, AttemptTarget target, int number) {
    super(call);
    this.owner = owner;
    this.target = target;
    this.number = number;
  }

  /** The attempt that a context works for. */
  public static @Nullable Attempt in(@Nullable CallerContext context) {
    return context == null ? null : (Attempt) context.attempt();
  }

  /** Takes one that was withdrawn through admission again. */
  public Step admitAnew() {
    return new Attempt(call, owner, target, number).admit(true);
  }

  @Override
  public Step admitted() {
    return admitted(call.plan().costs().reserves() && target.isBody());
  }

  Step admitted(boolean needsMoney) {
    try {
      if (isUnwanted()) {
        return refuse(Rejections.stopped(call, true));
      }
      return needsMoney ? call.plan().costs().reserve(this) : owner.admitted(this);
    } catch (RuntimeException | Error error) {
      withdraw();
      throw error;
    }
  }

  @Override
  Step refused(CallRejectedException rejection) {
    return owner.failed(call, AttemptFailure.rejected(rejection));
  }

  @Override
  void releaseMoney() {
    AttemptCost cost = cost();
    if (cost != null) {
      cost.release();
    }
  }

  private @Nullable AttemptCost cost() {
    AttemptActivity taken = activity;
    return taken == null ? null : taken.cost;
  }

  @Override
  boolean isUnwanted() {
    return owner.isStopped(call);
  }

  /** The time that it gets if it starts now. A fallback must run although the call's is over. */
  public long allowedNanos(long now) {
    Domain domain = call.domain();
    return switch (target.role()) {
      case BODY -> Math.min(domain.attemptNanos(), call.deadline - now);
      case FALLBACK -> Objects.requireNonNullElse(target.guardedIn(), domain).totalNanos();
      case RECONCILE -> domain.attemptNanos();
    };
  }

  /** Starts the clock, and hands the body to the driver. */
  public Step start(long notAfter) {
    started = target.isBody() && passedAtOnce() && call.isPlain() ? call.started : call.now();
    deadline = Math.min(notAfter, started + allowedNanos(started));
    if (deadline <= started) {
      return refuse(Rejections.deadline(call));
    }
    AsyncAttempt async;
    try {
      async = !owner.holdsThread(call) || isIsolated() ? startAsync() : null;
    } catch (RuntimeException | Error fault) {
      withdraw();
      return owner.failed(call, AttemptFailure.fault(fault, false));
    }
    owner.starting();
    tellEffect(EffectGuard.BodyEvent.STARTED);
    call.plan().watchdog().watch(this);
    return async == null ? this : async.await();
  }

  /** Captures the caller's thread-locals, and so runs the application's code, which may throw. */
  private AsyncAttempt startAsync() {
    AsyncAttempt async = new AsyncAttempt(this);
    activity().async = async;
    return async;
  }

  /** Whether waiting here, or in a call around it, left it less than its timeout. */
  boolean wasCutShortByWaiting() {
    if (deadline < call.deadline || deadline - started >= call.domain().attemptNanos()) {
      return false;
    }
    Attempt outer = call.parent();
    return number > 1
        || hadToQueue()
        || started - call.started > QUEUED_NANOS
        || (outer != null && outer.deadline == deadline && outer.wasCutShortByWaiting());
  }

  boolean isIsolated() {
    return call.domain().isolated() && target.guardedIn() == null;
  }

  public boolean hasEffect() {
    return call.spec().hasEffect() && target.role() != AttemptTarget.Role.RECONCILE;
  }

  public Step invokeOnThisThread() {
    Object value = null;
    Throwable thrown = null;
    CurrentContext.Binding replaced = CurrentContext.bind(this);
    try {
      if (enter()) {
        value = invoke();
      } else {
        thrown = new CancellationException();
      }
    } catch (Throwable failure) {
      thrown = failure;
    } finally {
      exit();
      CurrentContext.restore(replaced);
    }
    if (thrown != null && !isOverdue() && Causes.isInterrupt(thrown)) {
      Thread.currentThread().interrupt();
    }
    bodyEnded();
    return classifyAndConclude(value, thrown);
  }

  @Nullable Object invoke() throws Throwable {
    Observation observation = call.observation();
    try (Observation.Scope ignored = observation == null ? null : observation.openScope()) {
      CallInterceptor interceptor = call.plan().interceptor();
      return interceptor == null
          ? owner.invoke(call.invocation())
          : interceptor.invoke(this, () -> owner.invoke(call.invocation()));
    }
  }

  /** Makes this thread the one to interrupt, unless it is too late to start. */
  synchronized boolean enter() {
    if (timedOut || cancelled) {
      return false;
    }
    thread = Thread.currentThread();
    entered = true;
    return true;
  }

  /** After this no interrupt of ours can arrive, and none is left on the thread. */
  void exit() {
    boolean clear;
    synchronized (this) {
      if (thread != Thread.currentThread()) {
        return;
      }
      thread = null;
      clear = interruptedByUs;
    }
    if (clear) {
      Thread.interrupted();
      for (Attempt outer = call.parent(); outer != null; outer = outer.call.parent()) {
        outer.repeatInterrupt();
      }
      TaskAttempt task = call.taskAttempt();
      if (task != null) {
        task.repeatInterrupt();
      }
    }
  }

  /** Clearing the inner attempt's interrupt has cleared an outer one's too. */
  private synchronized void repeatInterrupt() {
    if (interruptedByUs && thread == Thread.currentThread()) {
      thread.interrupt();
    }
  }

  synchronized boolean isOnThisThread() {
    return thread == Thread.currentThread();
  }

  private void interrupt() {
    if (thread != null) {
      interruptedByUs = true;
      thread.interrupt();
    }
  }

  @Override
  protected boolean canExpire() {
    return !timedOut && !cancelled && target.guardedIn() == null;
  }

  @Override
  protected void expire() {
    Timekeeper time = call.plan().time();
    synchronized (this) {
      if (ended || !canExpire()) {
        return;
      }
      timedOut = true;
      interrupt();
    }
    // Now, not when the body ends: a probe that hangs would keep the breaker half open.
    if (wasCutShortByWaiting()) {
      releaseTicket();
    } else {
      recordInBreaker(true, time.nanos() - started);
    }
    AttemptActivity taken = activity;
    if (taken != null && taken.async != null) {
      CallInterceptor interceptor = call.plan().interceptor();
      if (interceptor != null) {
        interceptor.leftBehind(this);
      }
      taken.async.timedOut();
    } else {
      time.schedule(HANGING_NANOS, this::warnIfHanging);
    }
  }

  private void warnIfHanging() {
    if (!ended) {
      log.warn(
          "Tool %s ignores the interrupt at its timeout and still holds its caller's thread. Give its client a timeout, or use thread isolation: agent.resilience.domains.%s.timeout.isolation=thread"
              .formatted(call.spec().name(), call.domain().name()));
    }
  }

  synchronized void cancel(boolean threadIsOurs) {
    cancelled = true;
    if (threadIsOurs) {
      interrupt();
    }
  }

  boolean acceptElement() {
    if (!call.hasEmitted()) {
      synchronized (this) {
        if (timedOut || cancelled) {
          return false;
        }
        call.noteEmitted();
      }
      // From here the thread runs the subscriber's code, which is not ours to interrupt.
      exit();
      long elapsed = call.now() - started;
      activity().firstElementNanos = elapsed;
      if (isProbe()) {
        recordInBreaker(false, elapsed);
      }
    }
    return !timedOut && !cancelled;
  }

  /** The body has really ended, which may be long after the call stopped waiting for it. */
  void bodyEnded() {
    CallInterceptor interceptor = call.plan().interceptor();
    if (interceptor != null) {
      interceptor.ended(this);
    }
    ended = true;
    call.plan().watchdog().forget(this);
    releasePermit();
    AttemptActivity taken = activity;
    if (taken != null && taken.hasUsage()) {
      Quota.Grant grant = takeGrant();
      if (grant != null) {
        grant.adjust(taken.inputTokens(), taken.outputTokens());
      }
    }
    AttemptCost cost = cost();
    if (cost != null) {
      cost.bodyEnded(entered);
    }
    tellEffect(EffectGuard.BodyEvent.ENDED);
  }

  void tellEffect(EffectGuard.BodyEvent event) {
    if (hasEffect()) {
      call.effect().onBody(event);
    }
  }

  /** A result that no caller will see. If it is an effect's success, it is still stored. */
  void lateResult(@Nullable Object value) {
    if (hasEffect() && isSuccess(value)) {
      call.effect().succeededLate(value);
    }
    call.discard(value);
  }

  public boolean isSuccess(@Nullable Object value) {
    return classify(value, null) == null;
  }

  Step classifyAndConclude(@Nullable Object value, @Nullable Throwable thrown) {
    AttemptFailure failure = classify(value, thrown);
    if (failure == null && timedOut && !call.domain().isolated()) {
      log.warn(
          "Tool %s succeeded after its timeout, and its result is returned. To end calls on time, use thread isolation: agent.resilience.domains.%s.timeout.isolation=thread"
              .formatted(call.spec().name(), call.domain().name()));
    }
    return conclude(value, failure);
  }

  /** It reads the application's own exceptions and responses, which may throw. */
  private @Nullable AttemptFailure classify(@Nullable Object value, @Nullable Throwable thrown) {
    if (thrown != null && !entered && !timedOut && !cancelled) {
      return AttemptFailure.fault(thrown, false);
    }
    try {
      return call.plan().classifier().classify(this, value, thrown);
    } catch (RuntimeException | Error fault) {
      return AttemptFailure.fault(fault, true);
    }
  }

  /**
   * A subscriber that leaves a stream after an element has had its answer. Were that no success,
   * the breaker and the budget would hear only of such a tool's failures.
   */
  Step cancelled() {
    return conclude(null, call.hasEmitted() && !timedOut ? null : AttemptFailure.interrupted(call));
  }

  private Step conclude(@Nullable Object value, @Nullable AttemptFailure failure) {
    TimelineRecorder.attemptEnded(this, failure);
    AttemptCost cost = cost();
    if (cost != null) {
      cost.concluded(failure != null && call.plan().costs().wasRefused(call, failure));
    }
    if (target.isBody()) {
      AttemptAccounting.afterBody(this, failure);
    } else if (failure != null && target.role() == AttemptTarget.Role.RECONCILE) {
      AttemptAccounting.passOnServerWait(call, failure);
    }
    if (failure != null && !failure.verdict().notApplied()) {
      call.noteAmbiguousAttempt();
    }
    return failure == null ? owner.succeeded(call, value) : owner.failed(call, failure);
  }

  /** For a stream, the time to its first element. */
  long responseNanos() {
    AttemptActivity taken = activity;
    return taken != null && taken.firstElementNanos >= 0
        ? taken.firstElementNanos
        : call.noteAnswer() - started;
  }

  /** Also before the watchdog has come by: a client's own timeout may be set to the same moment. */
  public boolean isOverdue() {
    return timedOut || (target.guardedIn() == null && call.now() >= deadline);
  }

  long deadline() {
    return deadline;
  }

  int number() {
    return number;
  }

  long startedNanos() {
    return started;
  }

  @Override
  public boolean endedInTime() {
    return ended && !timedOut && !cancelled;
  }

  /** The deadline of calls nested in it. A stream's own moves on with each element. */
  long limitForNested() {
    if (target.isBody()) {
      return target.style().isStream() ? call.deadline : deadline;
    }
    return Math.min(deadline, call.outerLimit());
  }

  public AttemptActivity activity() {
    AttemptActivity taken = activity;
    if (taken == null) {
      synchronized (this) {
        taken = activity;
        if (taken == null) {
          taken = new AttemptActivity();
          activity = taken;
        }
      }
    }
    return taken;
  }

  @Nullable AttemptActivity activityIfAny() {
    return activity;
  }

  @Override
  public CallerContexts contexts() {
    return call.plan().contexts();
  }

  @Override
  public ToolCall asToolCall() {
    return new CurrentToolCall(this);
  }

  public Call call() {
    return call;
  }

  public AttemptTarget target() {
    return target;
  }

  @Override
  public @Nullable Run run() {
    return call.run();
  }

  @Override
  public Attempt attempt() {
    return this;
  }

  @Override
  public @Nullable PropagatedContext propagated() {
    return call.propagated();
  }

  @Override
  public @Nullable Place place() {
    return call.place();
  }
}
