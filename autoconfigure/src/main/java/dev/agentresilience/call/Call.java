package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.run.Run;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.observation.Observation;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One call, from the checks before its first attempt to its result. What only a failure or an
 * effect needs is in other objects, which a plain success never allocates.
 */
final class Call implements AttemptOwner, AsyncDriver.Driven {
  final GuardedOperation operation;
  final Invocation invocation;
  final @Nullable Attempt parent;
  final @Nullable Run run;
  final @Nullable PropagatedContext carried;
  final boolean isOnParentsThread;
  final long deadline;

  final long started;
  private long answered = -1;
  private boolean holdsThread;
  private boolean inTransaction;
  private volatile boolean abandoned;
  private int attempts;
  private @Nullable Object result;
  private boolean failed;
  private volatile @Nullable Extras extras;

  /** The parts that most calls do without. */
  private static final class Extras {
    @Nullable AsyncContext async;
    @Nullable Observation observation;
    @Nullable RetryLoop retryLoop;
    @Nullable RecordedEffect effect;
    volatile @Nullable ApprovalStage approval;
    @Nullable Run runOfNested;
    @Nullable String operationId;
    @Nullable Throwable callersFailure;
    volatile @Nullable Throwable contextFault;
    volatile long serverWaitEnds;
    long inputTokens;
    volatile boolean emitted;
    volatile boolean calledAnEffect;
  }

  /**
   * Starts the call's clock.
   *
   * @param async null for a call that holds its caller's thread
   */
  Call(
      GuardedOperation operation,
      Invocation invocation,
      @Nullable CallerContext context,
      @Nullable AsyncContext async) {
    this.operation = operation;
    this.invocation = invocation;
    holdsThread = async == null;
    parent = context == null ? null : context.attempt();
    carried = context == null ? null : context.carried();
    Run open = context == null ? null : context.run();
    run = open == null && parent != null ? parent.call.runOfNested() : open;
    isOnParentsThread = parent != null && parent.isOnThisThread();
    started = operation.engine.time.nanos();
    deadline = Math.min(started + operation.domain.totalNanos, limitOf(parent, run));
    if (async != null) {
      extras().async = async;
    }
  }

  private static long limitOf(@Nullable Attempt parent, @Nullable Run run) {
    return Math.min(
        parent == null ? Long.MAX_VALUE : parent.limitForNested(),
        run == null ? Long.MAX_VALUE : run.deadline());
  }

  Step begin(boolean wouldJoinTransaction) {
    inTransaction = wouldJoinTransaction;
    if (engine().observations != null) {
      extras().observation = TracingStage.start(this, engine().observations);
    }
    CallRejectedException rejection = RunLimitsStage.check(this, started);
    if (rejection != null) {
      return end(AttemptFailure.rejected(rejection));
    }
    if (parent != null && parent.target.isBody()) {
      parent.call.domain().called(domain());
    }
    if (operation.spec.hasTokens()) {
      extras().inputTokens = invocation.inputTokens(runId(), scope());
    }
    if (operation.effect == null) {
      return firstAttempt();
    }
    for (Attempt outer = parent; outer != null; outer = outer.call.parent) {
      outer.call.extras().calledAnEffect = true;
    }
    return RecordedEffect.begin(this, operation.effect, steps -> extras().effect = steps);
  }

  /** Comes after the claim, so that a stored result needs no approval. */
  Step firstAttempt() {
    // A call that was displaced before any body started comes here again, with its approval.
    attempts = 0;
    return operation.spec.hasApproval() && approval() == null
        ? ApprovalStage.begin(this, steps -> extras().approval = steps)
        : nextAttempt();
  }

  /** The approval that this call has used, if it needed one. */
  @Nullable ApprovalStage approval() {
    Extras more = extras;
    return more == null ? null : more.approval;
  }

  Step nextAttempt() {
    attempts++;
    // Only a limit from outside, or a wait, can have used up the time of a first attempt.
    if ((attempts > 1 || operation.effect != null) ? hasTooLittleTime() : deadline <= started) {
      return failed(AttemptFailure.rejected(Rejections.deadline(this)));
    }
    if (operation.hedged && !inTransaction) {
      return new HedgedAttempt(this, attempts).await();
    }
    return new Attempt(this, this, operation.body, attempts).admit(true);
  }

  @Override
  public Step admitted(Attempt attempt) {
    return attempts > 1 && attempt.hadToQueue()
        ? recovery().afterQueueing(attempt)
        : mayStart(attempt);
  }

  Step mayStart(Attempt attempt) {
    return operation.effect == null ? attempt.start(Long.MAX_VALUE) : effect().beforeBody(attempt);
  }

  void bodyStarts(Attempt attempt) {
    Extras more = extras;
    if (more != null && more.retryLoop != null && attempt.target.isBody()) {
      more.retryLoop.retryStarts();
    }
    if (attempt.hasEffect()) {
      effect().bodyStarts();
    }
  }

  void bodyEnded(Attempt attempt) {
    if (attempt.hasEffect()) {
      effect().bodyEnded();
    }
  }

  @Override
  public Step succeeded(@Nullable Object value) {
    domain().budget.earn();
    Extras more = extras;
    if (more == null || more.retryLoop == null) {
      domain().retries.succeededAtOnce();
    } else {
      more.retryLoop.succeeded();
    }
    return deliver(value, CallOutcome.SUCCESS);
  }

  @Override
  public Step failed(AttemptFailure failure) {
    UnfinishedConversation.handTo(this, failure.failure());
    return recovery().after(failure);
  }

  /** Ends the call with a result that an effect stores first. */
  Step deliver(@Nullable Object value, CallOutcome outcome) {
    return operation.effect == null ? end(value, outcome) : effect().store(value, outcome);
  }

  /** Ends the call with a failure, for which an effect frees its key first. */
  Step giveUp(AttemptFailure failure) {
    return operation.effect == null ? end(failure) : effect().release(failure);
  }

  Step end(@Nullable Object value, CallOutcome outcome) {
    result = value;
    return close(outcome, null);
  }

  Step end(AttemptFailure failure) {
    ApprovalStage approval = approval();
    return approval == null ? fail(failure) : approval.giveBack(() -> fail(failure));
  }

  private Step fail(AttemptFailure failure) {
    result = failure.failure();
    failed = !failure.returned();
    handOver(failure.failure(), spends(failure), leavesNoEffect(failure));
    ToolRequest.report(this, failure.asThrowable(), failure);
    return close(
        failure.isRejection() ? CallOutcome.REJECTED : CallOutcome.FAILURE,
        failure.verdict().cause());
  }

  /** Ends the call with one of the exceptions that speak of an effect's record. */
  Step endWith(AgentToolException failure) {
    result = failure;
    failed = true;
    handOver(failure, true, false);
    ToolRequest.report(this, failure, null);
    return close(
        failure instanceof OutcomeUnknownException ? CallOutcome.UNKNOWN : CallOutcome.FAILURE,
        failure.getClass().getSimpleName());
  }

  /** Only a tool with an effect of its own has judged what its body did. */
  private boolean leavesNoEffect(AttemptFailure failure) {
    if (operation.effect == null) {
      return !hasCalledAnEffect();
    }
    if (failure.failure() instanceof ApprovalRequiredException) {
      return !effect().isInDoubt();
    }
    return !(failure.failure() instanceof CallRejectedException rejection)
        || rejection.reason() != RejectionReason.IN_PROGRESS;
  }

  /** A call that had one attempt and no say over more leaves its failure to the call around it. */
  private boolean spends(AttemptFailure failure) {
    boolean couldRetry = domain().settings.retry().maxAttempts() > 1 && !inTransaction;
    return failure.isRejection()
        || failure.isSpent()
        || attempts > 1
        || (couldRetry && failure.fallsBack());
  }

  private void handOver(Object failure, boolean spent, boolean untouched) {
    engine()
        .nestedFailures
        .mark(
            parent,
            failure,
            new NestedFailureTracker.Mark(domain().name, engine().time.nanos(), spent, untouched));
    RunLimitsStage.countFailure(this, failure);
    FailureWatch.report(operation, failure);
  }

  private Step close(CallOutcome outcome, @Nullable String cause) {
    TimelineRecorder.callEnded(this, outcome);
    operation.meters.called(
        outcome, (isPlain() && answered >= 0 ? answered : engine().time.nanos()) - started);
    Extras more = extras;
    if (more != null && more.retryLoop != null) {
      more.retryLoop.close(result);
    }
    if (more != null && more.observation != null) {
      TracingStage.stop(more.observation, outcome, cause, attempts);
    }
    return Step.End.DONE;
  }

  @Override
  public void onInternalError(Throwable fault) {
    result = fault;
    failed = true;
    RecordedEffect effect = extras().effect;
    if (effect != null) {
      effect.abort();
    }
  }

  @Nullable Object result() throws Throwable {
    Extras more = extras;
    if (more != null && more.callersFailure != null) {
      throw more.callersFailure;
    }
    if (failed) {
      throw (Throwable) requireNonNull(result);
    }
    return result;
  }

  @Nullable Throwable failure() {
    return failed ? (Throwable) result : null;
  }

  @Nullable Object value() {
    return failed ? null : result;
  }

  void discardResult() {
    engine().rules.discard(value());
  }

  /** Lets an interrupted caller go while the effect that it started is still being recorded. */
  void detachCaller() {
    holdsThread = false;
    extras().callersFailure = effect().unknownOutcome(null);
  }

  /** A wait that the caller's leaving ends, and the shutdown too unless a running body needs it. */
  <T> Step waitFor(String what, CompletableFuture<T> wait, Await.Next<T> next) {
    TimelineRecorder.waitBegins(this, what, wait);
    if (contextFault() != null) {
      wait.cancel(false);
    } else if (parent == null) {
      engine().shutdown.cancelAtShutdown(wait);
    }
    return new Await<>(Await.Kind.DELAY, wait, next);
  }

  @Override
  public void abandon() {
    abandoned = true;
  }

  /** Stops a call whose caller still waits, but whose thread-locals cannot be set. */
  void loseContext(Throwable fault) {
    extras().contextFault = fault;
  }

  @Nullable Throwable contextFault() {
    Extras more = extras;
    return more == null ? null : more.contextFault;
  }

  boolean isAbandoned() {
    return abandoned;
  }

  @Override
  public boolean isStopped() {
    return abandoned
        || contextFault() != null
        || (holdsThread && Thread.currentThread().isInterrupted())
        || (run != null && run.isStopped());
  }

  @Override
  public boolean holdsThread() {
    return holdsThread;
  }

  Engine engine() {
    return operation.engine;
  }

  Domain domain() {
    return operation.domain;
  }

  int attempts() {
    return attempts;
  }

  boolean isInTransaction() {
    return inTransaction;
  }

  long nanosLeft() {
    return deadline - engine().time.nanos();
  }

  /**
   * Whether it is nothing but its first attempt. The two then share their readings of the clock,
   * each of which is a fifteenth of such a call.
   */
  boolean isPlain() {
    return attempts == 1 && extras == null;
  }

  long noteAnswer() {
    answered = engine().time.nanos();
    return answered;
  }

  /**
   * What waiting must leave for an attempt: its whole timeout, or else half of the call's time. A
   * retry does with half of that, or none could follow a timeout in a call of two attempts' time.
   */
  private long leastNanos(boolean retry) {
    long first = Math.max(0, Math.min(domain().attemptNanos, (deadline - started) / 2));
    return retry ? first / 2 : first;
  }

  boolean hasTooLittleTime() {
    return nanosLeft() <= leastNanos(attempts > 1);
  }

  /** The longest backoff before a retry. */
  long longestWait() {
    return Math.min(nanosLeft() - leastNanos(true), invocation.maxWaitNanos());
  }

  long longestQueueing() {
    return Math.max(0, Math.min(nanosLeft() - leastNanos(attempts > 1), invocation.maxWaitNanos()));
  }

  /** Kept here too, because the domain's cooldown may be capped or turned off. */
  void serverNamedWait(Duration wait) {
    extras().serverWaitEnds = engine().time.nanos() - started + Timekeeper.nanosOf(wait);
  }

  long serverWaitLeft() {
    return extras().serverWaitEnds - (engine().time.nanos() - started);
  }

  long outerLimit() {
    return limitOf(parent, run);
  }

  @Nullable String runId() {
    return run == null ? null : run.id();
  }

  /**
   * The tenant. A step of the call always runs on its caller's thread or in its caller's context.
   */
  @Nullable String scope() {
    return engine().tenants.current(CallerContext.current(engine()));
  }

  long inputTokens() {
    Extras more = extras;
    return more == null ? 0 : more.inputTokens;
  }

  @Nullable Observation observation() {
    Extras more = extras;
    return more == null ? null : more.observation;
  }

  boolean hasCalledAnEffect() {
    Extras more = extras;
    return more != null && more.calledAnEffect;
  }

  boolean hasEmitted() {
    Extras more = extras;
    return more != null && more.emitted;
  }

  void emitted() {
    extras().emitted = true;
  }

  RecordedEffect effect() {
    return requireNonNull(extras().effect);
  }

  Throwable failureForFallback() {
    return recovery().last().asThrowable();
  }

  RetryLoop recovery() {
    Extras more = extras();
    if (more.retryLoop == null) {
      more.retryLoop = new RetryLoop(this);
    }
    return more.retryLoop;
  }

  /**
   * A blocking call first asks for it on its caller's thread, and only when it has to leave that.
   */
  CapturedContext context() {
    Extras more = extras();
    if (more.async == null) {
      more.async =
          new AsyncContext(
              CapturedContext.capture(
                  PropagatedContext.from(engine(), CallerContext.current(engine()))),
              null);
    }
    return more.async.context();
  }

  AsyncContext.Publishers publishers() {
    return requireNonNull(requireNonNull(extras().async).publishers());
  }

  synchronized String operationId() {
    Extras more = extras();
    if (more.operationId == null) {
      more.operationId = UUID.randomUUID().toString();
    }
    return more.operationId;
  }

  private synchronized Run runOfNested() {
    Extras more = extras();
    if (more.runOfNested == null) {
      more.runOfNested = new Run(null, engine().runSettings, started, null);
    }
    return more.runOfNested;
  }

  private synchronized Extras extras() {
    Extras more = extras;
    if (more == null) {
      more = new Extras();
      extras = more;
    }
    return more;
  }
}
